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


@dataclass(frozen=True)
class Difference:
    """mean(values) / mean(baseline) − 1, and what is known about it."""

    relative: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    p_equivalence: float = math.nan


def _p_above(sample: Array) -> float:
    """The one-sided t-test whose alternative is a positive mean."""
    mean, error = sample.mean(), sample.std(ddof=1) / math.sqrt(len(sample))
    if error == 0:
        return 0.5 if mean == 0 else float(mean < 0)
    return float(special.stdtr(len(sample) - 1, -mean / error))


def paired_difference(
    values: Array, baseline: Array, margin: float, confidence: float
) -> Difference:
    """Fieller's interval: every r for which a t-test accepts mean(values − (1 + r)·baseline) = 0.

    It allows for the noise in the baseline's mean, and it agrees with both p-values, which are
    that same test at r = 0 and, one-sided, at r = ±margin.
    """
    count = len(values)
    if count == 0:
        return Difference()
    if not baseline.any():
        if values.any():
            return Difference()
        values = baseline = np.ones(count)  # nothing against nothing is no difference
    scale = baseline.mean()
    base, change = baseline / scale, (values - baseline) / scale
    relative = float(change.mean())
    if count == 1:
        return Difference(relative)

    # With r = relative + s, the bounds solve s² = t²·var(residual − s·base) / count.
    residual = change - relative * base
    t = special.stdtrit(count - 1, (1 + confidence) / 2)
    (of_residual, mixed), (_, of_base) = np.cov(residual, base) * t**2 / count
    low, high = -math.inf, math.inf  # if the baseline's mean could be 0
    if of_base < 1:
        root = math.sqrt(mixed**2 + (1 - of_base) * of_residual)
        low, high = (relative + float((side - mixed) / (1 - of_base)) for side in (-root, root))
    return Difference(
        relative,
        low,
        high,
        2 * min(_p_above(change), _p_above(-change)),
        max(_p_above(change + margin * base), _p_above(margin * base - change)),
    )


def holm(p: Array) -> Array:
    """Holm's step-down adjustment. Tests that could not be made do not count."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def verdict(difference: Difference, margin: float) -> str:
    if difference.high < -margin:
        return "better"
    if difference.low > margin:
        return "worse"
    if -margin <= difference.low and difference.high <= margin:
        return "equivalent"
    return "inconclusive"
