"""Sets configurations against a baseline, paired by trial."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from . import labels, statistics
from .errors import BadInput
from .metrics import in_sentence
from .results import SINGULAR, Array, Results
from .statistics import Difference
from .tables import Column, Table
from .text import counted, number, percent, signed_percent


@dataclass(frozen=True)
class Row:
    label: str
    baseline: str
    pairs: int
    failed: int
    baseline_failed: int
    missing: int
    mean: float
    baseline_mean: float
    relative_difference: float
    low: float
    high: float
    p: float
    p_holm: float
    p_equivalence: float
    p_equivalence_holm: float
    verdict: str
    notes: list[str]


@dataclass(frozen=True)
class Comparison:
    baseline: str
    metric: str
    over: str
    margin: float
    confidence: float
    simultaneous: bool
    comparisons: list[Row]

    def describe(self) -> str:
        when = "at the last step" if self.over == "last" else "averaged over steps"
        return (
            f"Relative difference in {in_sentence(self.metric)}, {when}, against {self.baseline}. "
            f"Margin {percent(self.margin)}; {percent(self.confidence)} intervals, "
            f"{'simultaneous' if self.simultaneous else 'each on its own'}. Lower is better."
        )

    def table(self) -> Table:
        columns = [
            Column("label", "Configuration"),
            Column("baseline"),
            Column("pairs", "Pairs", str),
            Column("failed"),
            Column("baseline_failed"),
            Column("missing"),
            Column("mean", "Mean", number),
            Column("baseline_mean", "Baseline", number),
            Column("relative_difference", "Difference", signed_percent),
            Column("low", "From", signed_percent),
            Column("high", "To", signed_percent),
            Column("p"),
            Column("p_holm", "p (Holm)", _p_value),
            Column("p_equivalence"),
            Column("p_equivalence_holm", "p equiv. (Holm)", _p_value),
            Column("verdict", "Verdict"),
        ]
        if any(row.notes for row in self.comparisons):
            columns.append(Column("notes", "Notes"))
        rows = [{**vars(row), "notes": "; ".join(row.notes)} for row in self.comparisons]
        return Table("comparison", self.describe(), columns, rows)


def _p_value(p: float) -> str:
    return "<1e-15" if p < 1e-15 else number(p, 2)


def _pairings(results: Results, baseline: str, chosen: list[int]) -> list[tuple[int, int]]:
    """Each configuration with its baseline: the one named, or that learner on its own problem."""
    if baseline in results.labels:
        named = results.labels.index(baseline)
        pairings = [(i, named) for i in chosen]
    else:
        index = {words: i for i, words in enumerate(results.words)}
        wanted = [labels.split(baseline) + labels.problem(results.words[i]) for i in chosen]
        if not all(words in index for words in wanted):
            raise results.unknown_label(baseline)
        pairings = [(i, index[words]) for i, words in zip(chosen, wanted, strict=True)]
    if pairings := [(config, base) for config, base in pairings if config != base]:
        return pairings
    raise BadInput(f"there is no configuration to compare with '{baseline}'")


def _shared_steps(results: Results, *pair: int) -> Array:
    """Where both have a value: one that has ended keeps its last, until the other ends too."""
    known = [results.own_steps(i) | (results.steps >= results.planned[i]) for i in pair]
    return np.asarray(
        known[0] & known[1] & (results.own_steps(pair[0]) | results.own_steps(pair[1]))
    )


def _scorer(results: Results, metric: str, over: str) -> Callable[[int, int], Array]:
    """The function that gives a configuration's score in each trial, as set against another."""
    finals = cache(results.finals)

    @lru_cache(maxsize=16)
    def mean(config: int, mask: bytes) -> Array:
        steps = np.frombuffer(mask, bool)
        blocks = results.blocks(metric, config, config + 1)
        return np.concatenate([values[0][:, steps].mean(axis=1) for *_, values in blocks])

    if over == "last":
        return lambda config, _: finals(metric)[config]
    return lambda config, other: mean(config, _shared_steps(results, config, other).tobytes())


def _remarks(results: Results, config: int, base: int, over: str) -> Iterator[str]:
    for side, noun in (config, "run"), (base, "baseline run"):
        if singular := int((results.status[side] == SINGULAR).sum()):
            yield f"{counted(singular, noun)} ended singular"
    if labels.problem(results.words[config]) != labels.problem(results.words[base]):
        yield "the problem settings differ"
    if over == "mean" and results.is_stream[config] != results.is_stream[base]:
        yield "a step is a sample for only one of the two"
    if over == "mean" and (results.own_steps(config) != results.own_steps(base)).any():
        yield f"over {counted(_shared_steps(results, config, base).sum(), 'shared step')}"


def _doubts(values: Array, baseline: Array, difference: Difference) -> Iterator[str]:
    if len(values) == 0:
        yield "no trial has a value for both"
    elif np.isnan(difference.relative):
        yield "the baseline is 0"
    elif len(values) == 1:
        yield "one pair gives no interval"
    elif np.isinf(difference.low):
        yield "the baseline's mean is too uncertain to divide by"
    elif np.ptp(values) == 0 and np.ptp(baseline) == 0:
        yield "every trial gave the same values"


def _judge(difference: Difference, margin: float, failed: int, base_failed: int) -> Iterator[str]:
    """The verdict, then its notes. Survivors flatter the side that has failures."""
    verdict = statistics.verdict(difference, margin)
    flattered = {"better": failed, "worse": base_failed, "equivalent": failed + base_failed}
    yield "inconclusive" if flattered.get(verdict) else verdict
    if failed:
        yield f"{counted(failed, 'run')} failed"
    if base_failed:
        yield f"{counted(base_failed, 'baseline run')} failed"
    if flattered.get(verdict):
        yield f"{verdict} only where neither failed"


def compare(results: Results, options: argparse.Namespace) -> Comparison:
    metric, margin = results.choose_metric(options.metric), options.margin
    pairings = _pairings(results, options.baseline, results.select(options.only))
    level = 1 - (1 - options.confidence) / (len(pairings) if options.simultaneous else 1)
    score = _scorer(results, metric, options.over)

    samples = []
    for config, base in pairings:
        both = np.array([score(config, base), score(base, config)])
        samples.append(both[:, np.isfinite(both).all(axis=0)])
    with np.errstate(all="ignore"):  # runs that nearly diverged can overflow a variance
        found = [statistics.paired_difference(a, b, margin, level) for a, b in samples]
    p_holm = statistics.holm(np.array([item.p for item in found]))
    p_equivalence_holm = statistics.holm(np.array([item.p_equivalence for item in found]))

    rows = []
    for i, (config, base) in enumerate(pairings):
        (values, baseline), difference = samples[i], found[i]
        failed, base_failed = (int(results.failed[side].sum()) for side in (config, base))
        missing = int((results.missing[config] | results.missing[base]).sum())
        verdict, *notes = _judge(difference, margin, failed, base_failed)
        notes += [f"{counted(missing, 'pair')} missing"] if missing else []
        notes += _doubts(values, baseline, difference)
        notes += _remarks(results, config, base, options.over)
        rows.append(
            Row(
                label=results.labels[config],
                baseline=results.labels[base],
                pairs=len(values),
                failed=failed,
                baseline_failed=base_failed,
                missing=missing,
                mean=float(values.mean()) if len(values) else np.nan,
                baseline_mean=float(baseline.mean()) if len(values) else np.nan,
                relative_difference=difference.relative,
                low=difference.low,
                high=difference.high,
                p=difference.p,
                p_holm=float(p_holm[i]),
                p_equivalence=difference.p_equivalence,
                p_equivalence_holm=float(p_equivalence_holm[i]),
                verdict=verdict,
                notes=notes,
            )
        )
    return Comparison(
        options.baseline,
        metric,
        options.over,
        margin,
        options.confidence,
        options.simultaneous,
        rows,
    )
