"""Sets configurations against a baseline, paired by trial."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from . import labels, statistics
from .errors import BadInput
from .metrics import BASELINES, in_sentence, is_power
from .options import Margin, Over
from .ratio import Difference, is_signed, paired_difference
from .result_file import SINGULAR, Array
from .results import Results
from .scores import ONLINE, Scorer, require_steps, shared_steps, split_record
from .tables import Column, Table
from .text import counted, decibels, in_decibels, number, percent, signed_percent


@dataclass(frozen=True)
class Row:
    label: str
    baseline: str
    pairs: int
    failed: int
    baseline_failed: int
    missing: int
    overlap: float
    mean: float
    baseline_mean: float
    relative_difference: float
    low: float
    high: float
    p: float
    p_holm: float
    p_equivalence: float
    p_equivalence_holm: float
    test: str
    equivalence_test: str
    interval_test: str
    verdict: str
    notes: list[str]


@dataclass(frozen=True)
class Comparison:
    baseline: str
    metric: str
    over: Over
    margin: Margin
    confidence: float
    simultaneous: bool
    given_data: bool
    comparisons: list[Row]
    words: list[labels.Words]  # of each row's label

    def describe(self) -> str:
        return (
            f"Relative difference in {in_sentence(self.metric)}, {self.over.words}, "
            f"against {self.baseline}. "
            f"Margin {self.margin.words}; {percent(self.confidence)} intervals, "
            f"{'simultaneous' if self.simultaneous else 'each on its own'}"
            f"{', for these very data' if self.given_data else ''}. Lower is better."
        )

    def table(self, in_db: bool) -> Table:
        in_db &= is_power(self.metric)
        unit, level, change = (
            (" (dB)", in_decibels, _gain) if in_db else ("", number, signed_percent)
        )
        columns = [
            Column("label", "Configuration"),
            Column("baseline"),
            Column("pairs", "Pairs", str, is_minor=True),
            Column("failed"),
            Column("baseline_failed"),
            Column("missing"),
            Column("overlap"),
            Column("mean", f"Mean{unit}", level),
            Column("baseline_mean", f"Baseline{unit}", level, is_minor=True),
            Column("relative_difference", f"Difference{unit}", change),
            Column("low", "From", change),
            Column("high", "To", change),
            Column("p"),
            Column("p_holm", "p (Holm)", _p_value, is_minor=True),
            Column("test", "Test", is_minor=True),
            Column("p_equivalence"),
            Column("p_equivalence_holm", "p equiv. (Holm)", _p_value, is_minor=True),
            Column("equivalence_test"),
            Column("interval_test"),
            Column("verdict", "Verdict"),
        ]
        if any(row.notes for row in self.comparisons):
            columns.append(Column("notes", "Notes", is_note=True))
        rows = [
            {**vars(row), "notes": "; ".join(row.notes), "filed": labels.filed(words)}
            for row, words in zip(self.comparisons, self.words, strict=True)
        ]
        return Table("comparison", self.describe(), columns, rows)


def _gain(share: float) -> str:
    return "-" if np.isnan(gain := decibels(1 + share)) else f"{gain:+.2f}"


def _p_value(p: float) -> str:
    return "<1e-15" if p < 1e-15 else number(p, 2)


def _pairings(results: Results, baseline: str, chosen: list[int]) -> list[tuple[int, int]]:
    """Each configuration with its baseline: the one named, or that learner on its own problem."""
    if baseline in (index := results.index):
        pairings = [(i, index[baseline]) for i in chosen]
    else:
        wanted = {i: " ".join((baseline, *labels.problem(results.words[i]))) for i in chosen}
        pairings = [(i, index[label]) for i, label in wanted.items() if label in index]
        if not pairings:
            raise results.unknown_label(baseline)
        if lacking := [label for label in wanted.values() if label not in index]:
            raise BadInput(f"there is no baseline '{lacking[0]}'; --only leaves that problem out")
    if pairings := [(config, base) for config, base in pairings if config != base]:
        return pairings
    raise BadInput(f"there is no configuration to compare with '{baseline}'")


def _remarks(results: Results, metric: str, config: int, base: int, over: Over) -> Iterator[str]:
    for side, noun in (config, "run"), (base, "baseline run"):
        if singular := int((results.status[side] == SINGULAR).sum()):
            yield f"{counted(singular, noun)} ended singular"
    if results.problems[config] != results.problems[base]:
        yield "the problem settings differ"
    if len({results.origins[side][0].attributes["seed"] for side in (config, base)}) > 1:
        yield "the seeds differ, so a pair shares no data"
    if not over.is_last and results.is_stream[config] != results.is_stream[base]:
        yield "a step is a sample for only one of the two"
    if remark := split_record(results, metric, (config, base), over):
        yield remark
    if (
        over.is_mean
        and metric not in ONLINE
        and (results.own_steps(config) != results.own_steps(base)).any()
    ):
        yield f"over {counted(shared_steps(results, config, base).sum(), 'shared step')}"


def _sharing(results: Results, config: int, overlap: float) -> Iterator[str]:
    if overlap == 1:
        yield "the trials share their data; --given-data judges on these very data"
    elif overlap > 0:
        yield "widened for the overlap of the trials"
    if results.problems[config].varies_by_noise_alone:
        yield "only the added noise varies, so this holds for these rows"


def _doubts(values: Array, baseline: Array, difference: Difference) -> Iterator[str]:
    if len(values) == 0:
        yield "no trial has a value for both"
    elif np.isnan(difference.relative):
        yield "the baseline is 0"
    elif len(values) == 1:
        yield "one pair gives no interval"
    elif np.isinf(difference.high):
        yield "the baseline's mean is too uncertain to divide by"
    elif np.ptp(values) == 0 and np.ptp(baseline) == 0:
        yield "every trial gave the same values"
    if is_signed(values, baseline):
        yield "some scores are negative, so the unit is the size of the baseline's mean"


def _judge(difference: Difference, margin: Margin, failed: int, base_failed: int) -> Iterator[str]:
    """The verdict, then its notes. Survivors flatter the side that has failures."""
    verdict = difference.verdict(margin.above, margin.below)
    flattered = {"better": failed, "worse": base_failed, "equivalent": failed + base_failed}
    yield "inconclusive" if flattered.get(verdict) else verdict
    if failed:
        yield f"{counted(failed, 'run')} failed"
    if base_failed:
        yield f"{counted(base_failed, 'baseline run')} failed"
    if flattered.get(verdict):
        yield f"{verdict} only where neither failed"
    is_real = (difference.high < 0 and not failed) or (difference.low > 0 and not base_failed)
    if verdict == "inconclusive" and is_real:
        yield "the difference is real, but may be within the margin"


def compare(results: Results, options: argparse.Namespace) -> Comparison:
    chosen, margin = results.select(options.only), options.margin
    metric = results.choose_metric(options.metric, chosen)
    if margin.db is not None and not is_power(metric):
        raise BadInput(f"a margin in dB is for mean squared errors; give {metric} one such as 5%")
    pairings = _pairings(results, options.baseline, chosen)
    require_steps(results, (side for pair in pairings for side in pair), options.over)
    level = 1 - (1 - options.confidence) / (len(pairings) if options.simultaneous else 1)
    score = Scorer(results, metric, options.over)
    baseline_errors = results.fact(BASELINES[metric][0]) if metric in BASELINES else None

    samples, overlaps, found = [], [], []
    for config, base in pairings:
        both = np.array([score(config, base), score(base, config)])
        values, baseline = both[:, np.isfinite(both).all(axis=0)]
        overlap = max(results.problems[side].overlap(metric) for side in (config, base))
        samples.append((values, baseline))
        overlaps.append(0.0 if options.given_data else float(overlap))
        found.append(
            paired_difference(values, baseline, margin.above, level, overlaps[-1], margin.below)
        )
    p_holm = statistics.holm(np.array([item.p for item in found]))
    p_equivalence_holm = statistics.holm(np.array([item.p_equivalence for item in found]))

    rows = []
    for i, (config, base) in enumerate(pairings):
        (values, baseline), difference = samples[i], found[i]
        failed, base_failed = (int(results.failed[side].sum()) for side in (config, base))
        is_planned = results.is_planned[config] & results.is_planned[base]
        missing = int(((results.missing[config] | results.missing[base]) & is_planned).sum())
        verdict, *notes = _judge(difference, margin, failed, base_failed)
        notes += [f"{counted(missing, 'pair')} missing"] if missing else []
        unscored = int((results.usable[config] & results.usable[base]).sum()) - len(values)
        notes += (
            [f"{counted(unscored, 'pair')} without this metric"] if unscored and len(values) else []
        )
        notes += _doubts(values, baseline, difference)
        notes += _sharing(results, config, overlaps[i]) if len(values) > 1 else []
        if (
            baseline_errors is not None
            and len(values)
            and values.mean() > baseline_errors[config, results.usable[config]].mean()
        ):
            notes.append(f"worse than {BASELINES[metric][1]}")
        notes += _remarks(results, metric, config, base, options.over)
        rows.append(
            Row(
                label=results.labels[config],
                baseline=results.labels[base],
                pairs=len(values),
                failed=failed,
                baseline_failed=base_failed,
                missing=missing,
                overlap=overlaps[i],
                mean=float(values.mean()) if len(values) else np.nan,
                baseline_mean=float(baseline.mean()) if len(values) else np.nan,
                relative_difference=difference.relative,
                low=difference.low,
                high=difference.high,
                p=difference.p,
                p_holm=float(p_holm[i]),
                p_equivalence=difference.p_equivalence,
                p_equivalence_holm=float(p_equivalence_holm[i]),
                test=difference.test,
                equivalence_test=difference.equivalence_test,
                interval_test=difference.interval_test,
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
        options.given_data,
        rows,
        [results.words[config] for config, _ in pairings],
    )
