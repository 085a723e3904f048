"""What paired trials say of the ratio of two means.

If the ratio is r, then a − r·b is about as likely to be any amount above 0 as below it. The test
that flips the signs of those differences accepts r unless too few subsets of the trials have
Σa/Σb on one side of it, so the interval lies between two quantiles of the subsets' ratios
(Hartigan's typical values). One huge trial moves only the half of the subsets that hold it, and
cannot push an end past the ratios of the single pairs.

The subsets say nothing beyond the most extreme of them, and there Student's t for log r takes over:
for p if one side wins every trial, and for the interval if the trials are too few for its level.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from .statistics import Array

ALL_SUBSETS_OF = 15  # more trials get a fixed sample of as many subsets
MOST_GROUPS = 64  # and yet more are first summed in so many groups
SIGN_FLIP, STUDENT = "sign-flip", "t"


@dataclass(frozen=True)
class Difference:
    """mean(values) / mean(baseline) − 1, and what is known about it."""

    relative: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    p_equivalence: float = math.nan
    test: str = ""  # that gave p
    equivalence_test: str = ""
    interval_test: str = ""

    def verdict(self, margin: float, below: float | None = None) -> str:
        """`below` is the margin on the side of the better, if it is another."""
        below = margin if below is None else below
        if self.high < -below:
            return "better"
        if self.low > margin:
            return "worse"
        return "equivalent" if -below <= self.low and self.high <= margin else "inconclusive"


@cache
def _subsets(count: int) -> Array:
    """Each with its complement, so that the ratio of the means is the median."""
    if count <= ALL_SUBSETS_OF:
        return np.asarray(np.arange(1, 2**count)[:, None] >> np.arange(count) & 1, float)
    half = np.random.RandomState(count).randint(2, size=(2 ** (ALL_SUBSETS_OF - 1), count))
    both = np.concatenate([half, 1 - half])
    return np.asarray(both[both.any(axis=1)], float)


class _Evidence:
    """In terms of log(r) − log(estimate), which is 0 where a subset has the estimate itself."""

    def __init__(self, values: Array, baseline: Array) -> None:
        self.count, self.estimate = len(values), values.sum() / baseline.sum()
        self.error = self._influence(values, baseline).std(ddof=1) / math.sqrt(self.count)
        pairs = np.column_stack([values, baseline])
        pairs = pairs[pairs.any(axis=1)]  # 0 against 0 suits every ratio
        if len(pairs) > MOST_GROUPS:
            pairs = np.add.reduceat(pairs, np.arange(MOST_GROUPS) * len(pairs) // MOST_GROUPS)
        sums = _subsets(len(pairs)) @ pairs
        self.shifts = np.sort(self.shift(sums[:, 0] / sums[:, 1]))
        self.least_p = 1 / (len(self.shifts) + 1)

    @property
    def has_scale(self) -> bool:
        return bool(self.estimate > 0)

    def _influence(self, values: Array, baseline: Array) -> Array:
        return np.asarray(values / (values.mean() or 1) - baseline / baseline.mean())

    def ratio(self, shift: float) -> float:
        factor = np.exp(shift)
        return float(self.estimate * factor if factor < math.inf else math.inf)

    def shift(self, ratio: Array | float) -> Array:
        return np.where(ratio == self.estimate, 0, np.log(ratio / self.estimate))

    def _t_tail(self, shift: float) -> float:
        return (
            float(special.stdtr(self.count - 1, -abs(shift) / self.error)) if self.has_scale else 1
        )

    def p_beyond(self, shift: float, side: int) -> tuple[float, str]:
        """That the ratio lies at `shift`, or further to that side; and the test that says so."""
        beyond = int((side * self.shifts >= side * shift).sum())
        if beyond == 0 and (tail := self._t_tail(shift)) < self.least_p:
            return tail, STUDENT
        return (beyond + 1) * self.least_p, SIGN_FLIP

    def _subsets_beyond(self, tail: float) -> int:
        return math.floor(tail / self.least_p + 1e-9)

    def interval_test(self, tail: float) -> str:
        return SIGN_FLIP if self._subsets_beyond(tail) else STUDENT

    def end(self, tail: float, side: int) -> float:
        outwards, beyond = self.shifts[::-side], self._subsets_beyond(tail)
        if beyond > 0:
            return float(outwards[beyond - 1])
        reach = special.stdtrit(self.count - 1, 1 - tail) * self.error
        return float(side * max(side * outwards[0], reach if self.has_scale else math.inf))


class _SignedEvidence(_Evidence):
    """In terms of r − estimate, against a baseline of ones: a subset's ratio is then its mean."""

    @property
    def has_scale(self) -> bool:
        return True

    def _influence(self, values: Array, baseline: Array) -> Array:
        return values

    def ratio(self, shift: float) -> float:
        return float(self.estimate + shift)

    def shift(self, ratio: Array | float) -> Array:
        return np.asarray(ratio - self.estimate)


def is_signed(values: Array, baseline: Array) -> bool:
    return bool((values < 0).any() or (baseline < 0).any())


def paired_difference(
    values: Array,
    baseline: Array,
    margin: float,
    confidence: float,
    overlap: float = 0,
    below: float | None = None,
) -> Difference:
    """The interval agrees with both p-values. Negative scores have no ratio, so their paired
    differences are tested, in units of |mean(baseline)|.

    Trials with a correlation of `overlap` have a mean whose variance is not 1/n of one trial's, but
    1/n + overlap/(1 − overlap) (Nadeau and Bengio); log r is stretched by as much.
    """
    count, kind = len(values), _Evidence
    if is_signed(values, baseline):
        if baseline.mean() == 0:
            return Difference()
        values, baseline = 1 + (values - baseline) / abs(baseline.mean()), np.ones(count)
        kind = _SignedEvidence
    if count == 0 or (values.any() and not baseline.any()):
        return Difference()
    if not baseline.any():
        values = baseline = np.ones(count)  # nothing against nothing is no difference
    if count == 1 or overlap == 1:
        return Difference(float(values.sum() / baseline.sum() - 1))
    stretch = math.sqrt(1 + count * overlap / (1 - overlap))
    with np.errstate(all="ignore"):
        evidence = kind(values, baseline)

        def end(side: int) -> float:
            return evidence.ratio(stretch * evidence.end((1 - confidence) / 2, side)) - 1

        def p(ratio: float, side: int) -> tuple[float, str]:
            return evidence.p_beyond(float(evidence.shift(ratio)) / stretch, side)

        one_sided, test = min(p(1, -1), p(1, 1))
        p_equivalence, equivalence_test = max(
            p(1 - (margin if below is None else below), -1), p(1 + margin, 1)
        )
        return Difference(
            float(evidence.estimate - 1),
            end(-1),
            end(1),
            min(1.0, 2 * one_sided),
            p_equivalence,
            test,
            equivalence_test,
            evidence.interval_test((1 - confidence) / 2),
        )
