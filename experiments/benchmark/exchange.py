"""Whether exchanging centres gains on pruning them, in NumPy: add a row, and prune again."""

import time

import bench
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

Array = NDArray[np.float64]
ROWS, WIDTH, TRIALS, OFFERS = 1000, 0.6, 10, 300


def peaks(x: Array, y: Array) -> Array:
    hills = 3 * (1 - x) ** 2 * np.exp(-(x**2) - (y + 1) ** 2) - np.exp(-((x + 1) ** 2) - y**2) / 3
    return np.asarray(hills - 10 * (x / 5 - x**3 - y**5) * np.exp(-(x**2) - y**2))


def residuals(gram: Array, targets: Array, centres: list[int]) -> Array:
    weights = np.linalg.solve(gram[np.ix_(centres, centres)], targets[centres])
    return np.asarray(targets - gram[:, centres] @ weights)


def pruned(gram: Array, targets: Array, centres: list[int], epsilon: float, new: int) -> list[int]:
    """The centre `new` stays, or adding it would only be undone."""
    while True:
        inverse = np.linalg.inv(gram[np.ix_(centres, centres)])
        changes = gram[:, centres] @ inverse * (inverse @ targets[centres] / inverse.diagonal())
        harms = np.abs(residuals(gram, targets, centres)[:, None] + changes).max(axis=0)
        harms[np.equal(centres, new)] = np.inf
        rest = [centre for i, centre in enumerate(centres) if i != harms.argmin()]
        if np.abs(residuals(gram, targets, rest)).max() > epsilon:
            return centres
        centres = rest


def trial(seed: int, epsilon: float) -> list[float]:
    random = np.random.default_rng(seed)
    points = random.uniform(-3, 3, (ROWS, 2))
    gram, targets = np.exp(-cdist(points, points, "sqeuclidean") / WIDTH**2 / 2), peaks(*points.T)
    centres, errors = [], targets
    while np.abs(errors).max() > epsilon:
        centres.append(int(np.abs(errors).argmax()))
        errors = residuals(gram, targets, centres)
    start = time.perf_counter()
    best = first = pruned(gram, targets, centres, epsilon, -1)
    middle = time.perf_counter()
    for row in map(int, random.permutation(ROWS)[:OFFERS]):
        other = best if row in best else pruned(gram, targets, [*best, row], epsilon, row)
        best = other if len(other) <= len(best) else best
    return [len(centres), len(first), len(best), (time.perf_counter() - middle) / (middle - start)]


def main() -> None:
    bench.table("ε", "Greedy's centres", "Pruned", "Exchanged", "Time over that of pruning")
    for epsilon in 0.01, 0.1:
        means = np.mean([trial(seed, epsilon) for seed in range(TRIALS)], axis=0)
        bench.row(str(epsilon), *(f"{mean:.0f}" for mean in means))
