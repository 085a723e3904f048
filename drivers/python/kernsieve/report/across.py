"""Learners across problems: who is best on each, who is surely not, and their mean ranks."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from . import labels, statistics
from .labels import Words
from .ratio import paired_difference
from .result_file import Array
from .statistics import Moments
from .summary import Summary
from .tables import Column, Table
from .text import counted, decibels, hundredths, in_decibels, number, percent, rounded

MOST_CELLS = 5000  # each takes a test
MOST_ALONE = 100  # on one problem, where a larger study is a sweep


def p_against_best(runs: Array, overlaps: Array) -> Array:
    """From finite or absent scores by learner and trial: each one's p that it is no worse than the
    one of the lowest mean. That one was picked from the others on the same trials, so the
    one-sided p is multiplied by their number (Bonferroni). NaN where there is no test."""
    means = Moments.of(runs, axis=1).estimate(0.5).mean
    rivals, p = np.flatnonzero(np.isfinite(means)), np.full(len(runs), np.nan)
    for rival in rivals:
        if rival != (best := np.nanargmin(means)):
            both = runs[[rival, best]]
            own, other = both[:, np.isfinite(both).all(axis=0)]
            overlap = max(overlaps[rival], overlaps[best])
            found = paired_difference(own, other, 0, 0.5, overlap)
            if own.all() and not other.any():  # no ratio to 0, but one from it
                found = paired_difference(other, own, 0, 0.5, overlap)
            is_behind = own.sum() > other.sum()
            p[rival] = np.minimum(
                1, (len(rivals) - 1) * (found.p / 2 if is_behind else 1 - found.p / 2)
            )
    return p


def describe_marks(summary: Summary) -> str:
    text = (
        f"The test is paired and one-sided, at {percent(round(1 - summary.confidence, 9))}, "
        "with Bonferroni's correction for the rivals of the best."
    )
    if summary.results.trials == 1:
        return "With one trial, no difference can be tested."
    if any(summary.overlap(i) == 1 for i in summary.configs):
        text += " Where the trials share their data there is no test, unless --given-data."
    return text


@dataclass(frozen=True)
class Standings:
    summary: Summary
    learners: list[Words]
    problems: list[Words]
    configs: Array  # by problem and learner; −1 if there is none
    runs: Array  # the scores, by problem, learner and trial
    is_last: Array  # by problem and learner: it ranks last, whatever its scores
    heading: str  # of its figure

    @cached_property
    def means(self) -> Array:
        """NaN if there is none, and infinite if it ranks last."""
        return np.where(self.is_last, np.inf, Moments.of(self.runs, axis=2).estimate(0.5).mean)

    @cached_property
    def p(self) -> Array:
        overlaps = np.vectorize(self.summary.overlap, [float])(self.configs)
        runs = np.where(self.is_last[..., None], np.nan, self.runs)
        return np.array([p_against_best(*each) for each in zip(runs, overlaps, strict=True)])

    def is_worse(self, problem: int, learner: int) -> bool:
        return bool(self.p[problem, learner] < 1 - self.summary.confidence)

    @property
    def ranked(self) -> Array:
        """The learners that have every problem, and a score on some."""
        return np.flatnonzero(~np.isnan(self.means).any(axis=0) & (self.configs >= 0).any(axis=0))

    @cached_property
    def ranking(self) -> statistics.Ranking | None:
        if len(self.ranked) < 2 or len(self.problems) < 2:
            return None
        return statistics.rank(self.means[:, self.ranked], self.summary.confidence)

    def describe_test(self) -> str:
        if not self.ranking:
            return "Too few learners have every problem to be ranked."
        p = "p < 1e-15" if self.ranking.p < 1e-15 else f"p = {number(self.ranking.p, 2)}"
        text = (
            f"Friedman's test of {counted(len(self.ranked), 'learner')} on "
            f"{counted(len(self.problems), 'problem')}: chi-square {self.ranking.statistic:.1f}, "
            f"{p}. Mean ranks differ at {percent(self.summary.confidence)} if they are "
            f"{self.ranking.critical_difference:.2f} apart (Nemenyi)."
        )
        if len(self.summary.units(self.summary.configs)) < len(self.problems):
            text += " Some problems are variants of one, and the test takes them as independent."
        return text

    def cell(self, problem: int, learner: int) -> dict[str, Any]:
        """Its numbers, by the ends of their keys, and its text."""
        mean, runs = float(self.means[problem, learner]), self.runs[problem, learner]
        runs, in_db = runs[~np.isnan(runs)], self.summary.in_db(self.summary.metric)

        def deviation(values: Array) -> float:
            with np.errstate(all="ignore"):
                return float(np.std(values, ddof=1)) if len(values) > 1 else np.nan

        found = {"": mean, "deviation": deviation(runs), "p": float(self.p[problem, learner])}
        text, spread = rounded(mean), rounded(found["deviation"], 2)
        if in_db:
            found["db"] = decibels(mean)
            found["db_deviation"] = deviation(np.array([decibels(run) for run in runs]))
            text, spread = in_decibels(mean), hundredths(found["db_deviation"])
        if spread != "-":
            text += f" ± {spread}"
        text += "*" * self.is_worse(problem, learner)
        return found | {"text": "failed" if mean == np.inf else text}


def standings(summary: Summary) -> Standings | None:
    words = summary.results.words
    problems = summary.by_problem()
    names = dict.fromkeys(labels.learner(words[i]) for i in summary.configs)
    places = {learner: place for place, learner in enumerate(names)}
    most = MOST_CELLS if len(problems) > 1 else MOST_ALONE
    if len(places) < 2 or len(problems) * len(places) > most:
        return None
    configs = np.full((len(problems), len(places)), -1)
    for row, part in zip(configs, problems, strict=True):
        row[[places[labels.learner(words[i])] for i in part]] = part
    return Standings(
        summary,
        list(places),
        [labels.problem(words[part[0]]) for part in problems],
        configs,
        np.where(configs[..., None] < 0, np.nan, summary.scores[configs]),
        summary.results.failed[configs].any(axis=2) & (configs >= 0),
        "",
    )


def _for_people(rows: list[str], columns: list[str], texts: Array, is_best: Array) -> Table:
    keys = [f"cell {i}" for i in range(len(columns))]
    return Table(
        "across",
        "",
        [Column(k, heading, str, in_csv=False) for k, heading in zip(keys, columns, strict=True)],
        [
            {"label": name, **dict(zip(keys, own, strict=True))}
            for name, own in zip(rows, texts.tolist(), strict=True)
        ],
        frozenset((int(row), keys[column]) for row, column in np.argwhere(is_best)),
    )


def table(found: Standings) -> Table:
    """The steady-state table, in the study's order."""
    summary, (problems, learners) = found.summary, found.means.shape
    names = [" ".join(words) for words in found.learners]
    keys = [" ".join(words) or summary.metric for words in found.problems]
    titles = [labels.title(words) or summary.title(summary.metric) for words in found.problems]
    cells = [[found.cell(p, k) for k in range(learners)] for p in range(problems)]
    texts = np.array([[cell.pop("text") for cell in row] for row in cells], object)
    values = found.means
    ranks = np.full(learners, np.nan)
    if found.ranking:
        ranks[found.ranked] = found.ranking.mean_ranks
        texts = np.vstack([texts, list(map(hundredths, ranks))])
        values, titles = np.vstack([values, ranks]), [*titles, "Mean rank"]
    is_best = np.isfinite(values) & (values == np.fmin.reduce(values, axis=1)[:, None])
    shown = _for_people(names, titles, texts.T, is_best.T)
    turned = _for_people(titles, names, texts, is_best)

    numbers = {key: [cell[""] for cell in row] for key, row in zip(keys, cells, strict=True)}
    numbers["mean_rank"] = ranks.tolist()
    for key, row in zip(keys, cells, strict=True):
        numbers |= {f"{key} {end}": [cell[end] for cell in row] for end in row[0] if end}
    caption = (
        f"{summary.score_name(summary.metric)}{' in dB' * summary.in_db(summary.metric)}: "
        f"the mean{' ± the standard deviation over the trials' * (summary.results.trials > 1)}. "
        f"The best is bold, and * marks those that are significantly worse. "
        + describe_marks(summary)
    )
    if problems > 1:
        caption += f" A learner with a failed run ranks last there. {found.describe_test()}"
    return Table(
        "across",
        caption,
        [Column("label", "Learner"), *shown.columns, *map(Column, numbers)],
        [row | {key: own[i] for key, own in numbers.items()} for i, row in enumerate(shown.rows)],
        shown.bold,
        replace(turned, columns=[Column("label", "Problem"), *turned.columns]),
    )
