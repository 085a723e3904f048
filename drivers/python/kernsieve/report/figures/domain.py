"""Finds the region that scattered points fill. The file does not say what the domain is."""

import numpy as np

from ..result_file import Array

FEWEST_POINTS = 50
WIDEST_GAP = 2  # the radius of an empty circle, in median edges


def triangles(points: Array) -> Array:
    """The Delaunay triangles inside the domain, as indices of points; none if it has no area.

    A triangle is outside if the centre of its circumcircle, which holds no point, is outside. So
    wide circles go first, and then, from the rim inwards, triangles that face the outside with an
    angle of 90° or more. That clears re-entrant corners and holes, which the convex hull covers.
    """
    from scipy.spatial import Delaunay, QhullError  # slow to import, and seldom needed

    nothing = np.empty((0, 3), int)
    if len(points) < FEWEST_POINTS or not np.ptp(points, axis=0).all():
        return nothing
    unit = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    try:
        mesh = Delaunay(unit)
    except QhullError:
        return nothing

    corners = unit[mesh.simplices]
    sides = np.roll(corners, 1, axis=1) - np.roll(corners, 2, axis=1)  # opposite each corner
    squares = (sides**2).sum(axis=2)
    area = abs(sides[:, 0, 0] * sides[:, 1, 1] - sides[:, 0, 1] * sides[:, 1, 0]) / 2
    is_inside = np.sqrt(squares.prod(axis=1)) < 4 * area * WIDEST_GAP * np.sqrt(np.median(squares))
    is_blunt = 2 * squares >= squares.sum(axis=1, keepdims=True) * (1 - 1e-9)
    while True:
        faces_outside = ~np.append(is_inside, False)[mesh.neighbors]  # −1 marks the hull
        leaving = is_inside & (is_blunt & faces_outside).any(axis=1)
        if not leaving.any():
            return np.asarray(mesh.simplices[is_inside])
        is_inside &= ~leaving
