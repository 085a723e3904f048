"""Intervals and tests. NaN marks a value that is absent."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

Array = NDArray[Any]


@dataclass(frozen=True)
class Moments:
    """Counts, means and sums of squared deviations, which can be gathered piece by piece."""

    count: Array
    centre: Array
    squares: Array

    @staticmethod
    def of(values: Array, axis: int) -> "Moments":
        present = ~np.isnan(values)
        count = present.sum(axis, keepdims=True)
        centre = np.sum(values, axis, keepdims=True, where=present) / np.maximum(count, 1)
        with np.errstate(over="ignore"):
            squares = np.sum((values - centre) ** 2, axis, where=present)
        return Moments(count.squeeze(axis), centre.squeeze(axis), squares)

    def __add__(self, other: "Moments") -> "Moments":
        """The update of Chan, Golub and LeVeque, which does not cancel as sums of squares do."""
        count, shift = self.count + other.count, other.centre - self.centre
        weight = other.count / np.maximum(count, 1)
        squares = self.squares + other.squares + self.count * weight * shift * shift
        return Moments(count, self.centre + weight * shift, squares)

    def estimate(self, confidence: float) -> "Estimate":
        freedom = np.where(self.count > 1, self.count - 1, np.nan)
        error = np.sqrt(self.squares / freedom / self.count)
        return Estimate(
            np.where(self.count > 0, self.centre, np.nan),
            special.stdtrit(freedom, (1 + confidence) / 2) * error,
        )


@dataclass(frozen=True)
class Estimate:
    """Means, with the half-widths of their Student's t intervals."""

    mean: Array
    radius: Array

    def __getitem__(self, index: Any) -> "Estimate":
        return Estimate(self.mean[index], self.radius[index])


def moving_mean(rows: Array, length: int) -> Array:
    """Of each value and those before it, so that no change is seen before it comes."""
    count = rows.shape[1]
    if min(length, count) <= 1:
        return rows
    sums = [np.convolve(row, np.ones(min(length, count)))[:count] for row in rows]
    return np.asarray(sums / np.minimum(np.arange(1, count + 1), length))


def holm(p: Array) -> Array:
    """Holm's step-down adjustment. Tests that could not be made do not count."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


@dataclass(frozen=True)
class Ranking:
    """Friedman's test of k learners on n problems, and Nemenyi's critical difference."""

    mean_ranks: Array
    statistic: float
    p: float
    critical_difference: float


def _range_quantile(level: float, count: int) -> float:
    """Of the range of k normal values, whose distribution is k∫φ(z)(Φ(z + q) − Φ(z))ᵏ⁻¹dz.
    SciPy has it, but importing scipy.stats would add a quarter to a small report's time."""
    z, step = np.linspace(-10, 10, 401, retstep=True)
    weights = count * step * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    low, high = 0.0, 20.0
    while high - low > 1e-10:
        q = (low + high) / 2
        share = weights @ (special.ndtr(z + q) - special.ndtr(z)) ** (count - 1)
        low, high = (q, high) if share < level else (low, q)
    return high


def rank(scores: Array, confidence: float) -> Ranking:
    """From scores by problem and learner, the lowest best. Equal ones share their ranks."""
    problems, learners = scores.shape
    # Half the count of those beaten less those that beat it: the rank, less the mean rank.
    orders = np.sort(scores, axis=1)
    deviations = (
        np.array(
            [
                np.searchsorted(order, own) + np.searchsorted(order, own, "right") - learners
                for order, own in zip(orders, scores, strict=True)
            ]
        )
        / 2
    )
    spread = (deviations**2).sum()
    statistic = (learners - 1) * (deviations.sum(axis=0) ** 2).sum() / spread if spread else 0.0
    quantile = _range_quantile(confidence, learners) / math.sqrt(2)
    return Ranking(
        deviations.mean(axis=0) + (learners + 1) / 2,
        float(statistic),
        float(special.chdtrc(learners - 1, statistic)),
        float(quantile * math.sqrt(learners * (learners + 1) / (6 * problems))),
    )
