"""Standard test functions of surrogate modelling, with the usual ranges of their inputs."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def borehole(*x: Array) -> Array:
    bore, reach, upper, upper_head, lower, lower_head, length, conductivity = x
    spread = np.log(reach / bore)
    losses = 1 + 2 * length * upper / (spread * bore**2 * conductivity) + upper / lower
    return np.asarray(2 * np.pi * upper * (upper_head - lower_head) / (spread * losses))


def otl_circuit(*x: Array) -> Array:
    base_1, base_2, feedback, collector_1, collector_2, gain = x
    load = gain * (collector_2 + 9)
    bias = 12 * base_2 / (base_1 + base_2) + 0.74
    return (bias * load + 11.35 * feedback + 0.74 * feedback * load / collector_1) / (
        load + feedback
    )


def piston(*x: Array) -> Array:
    mass, area, start, spring, pressure, ambient, filling = x
    gas = pressure * start * ambient / filling
    force = pressure * area + 19.62 * mass - spring * start / area
    volume = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * gas) - force)
    return np.asarray(2 * np.pi * np.sqrt(mass / (spring + area**2 * gas / volume**2)))


def wing_weight(*x: Array) -> Array:
    area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = x
    cosine = np.cos(np.radians(sweep))
    shape = (aspect / cosine**2) ** 0.6 * taper**0.04 * (100 * thickness / cosine) ** -0.3
    return np.asarray(
        0.036 * area**0.758 * fuel**0.0035 * pressure**0.006 * shape * (load * gross) ** 0.49
        + area * paint
    )


def franke(*unit: Array) -> Array:
    x, y = 9 * np.array(unit)
    return np.asarray(
        0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * np.exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * np.exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


def robot_arm(*x: Array) -> Array:
    angles, lengths = np.cumsum(x[:4], 0), np.array(x[4:])
    return np.asarray(np.abs((lengths * np.exp(1j * angles)).sum(0)))


def ranges(text: str) -> list[list[float]]:
    return [[float(bound) for bound in pair.split()] for pair in text.split(",")]


ALL: dict[str, tuple[Callable[..., Array], list[list[float]]]] = {
    "Borehole": (
        borehole,
        ranges(
            "0.05 0.15, 100 5e4, 63070 115600, 990 1110, 63.1 116, 700 820, 1120 1680, 9855 12045"
        ),
    ),
    "OTL circuit": (otl_circuit, ranges("50 150, 25 70, 0.5 3, 1.2 2.5, 0.25 1.2, 50 300")),
    "Piston": (
        piston,
        ranges("30 60, 0.005 0.02, 0.002 0.01, 1e3 5e3, 9e4 11e4, 290 296, 340 360"),
    ),
    "Wing weight": (
        wing_weight,
        ranges(
            "150 200, 220 300, 6 10, -10 10, 16 45, 0.5 1, 0.08 0.18, 2.5 6, 1700 2500, 0.025 0.08"
        ),
    ),
    "Franke": (franke, ranges("0 1, 0 1")),
}

# Smooth functions on the unit cube, with products, ratios and idle inputs. Each has its inputs.
SMOOTH: dict[str, tuple[Callable[[Array], Array], int]] = {
    "Product of three": (lambda x: x[0] * x[1] * x[2], 3),
    "Product of five": (lambda x: np.prod(0.5 + x[:5], 0), 7),
    "Products in pairs": (lambda x: x[0] * x[1] - 2 * x[2] * x[3] + x[4] * x[5], 10),
    "Ratio": (lambda x: (1 + x[0]) / (0.5 + x[1]), 4),
    "Ratio of products": (lambda x: (1 + x[0]) * (1 + x[1]) / (1 + x[2]) / (1 + x[3]), 6),
    "Ratio of sums": (lambda x: (x[0] + x[1] ** 2) / (1 + x[2] + x[3] + x[4]), 8),
    "Friedman": (
        lambda x: 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4],
        10,
    ),
    "Ishigami": (
        lambda x: (
            np.sin(6 * x[0] - 3) * (1 + 0.1 * (6 * x[2] - 3) ** 4) + 7 * np.sin(6 * x[1] - 3) ** 2
        ),
        3,
    ),
    "Exponential": (lambda x: np.exp(x[0] + 0.7 * x[1] - 0.5 * x[2]), 5),
    "Exponential of a product": (lambda x: np.exp(2 * x[0] * x[1]) + x[2], 4),
    "Oscillatory": (lambda x: np.cos(1 + np.linspace(2, 0.3, 6) @ x), 6),
    "Product peak": (lambda x: np.prod(1 / (0.5 + (x - 0.4) ** 2), 0), 4),
    "Corner peak": (lambda x: (1 + 0.6 * x[0] + 0.4 * x[1] + 0.3 * x[2] + 0.1 * x[3]) ** -5, 4),
    "Gaussian peak": (lambda x: np.exp(-3 * ((x[:3] - 0.5) ** 2).sum(0)), 6),
    "Logarithm": (lambda x: np.log(1 + x[0] + 2 * x[1] * x[2]) * (1 + x[3]), 7),
    "Root of squares": (lambda x: np.sqrt(0.5 + (x[:5] ** 2).sum(0)), 9),
    "Arctangent": (lambda x: np.arctan((2 * x[0] * x[1] - x[2]) / (1 + x[3])), 5),
    "Cantilever": (lambda x: (1 + x[0]) * (1 + x[1]) ** 3 / (1 + x[2]) / (1 + x[3]) ** 3, 5),
    "Quartic": (lambda x: (x[1] - x[0] ** 2) ** 2 + (x[2] - x[1] ** 2) ** 2 + x[0], 3),
    "Robot arm": (lambda x: robot_arm(*x[:4], *(0.5 + x[4:])), 8),
}
