"""Learners across problems: a table of their scores, and their ranks."""

from dataclasses import dataclass

import numpy as np

from . import labels, statistics
from .labels import Words
from .result_file import Array
from .summary import Summary
from .tables import Column, Table
from .text import counted, in_decibels, number, percent, rounded

MOST_CELLS = 20000


@dataclass(frozen=True)
class Standings:
    summary: Summary
    learners: list[Words]
    problems: list[Words]
    scores: Array  # by problem and learner; NaN if there is none, and infinite if a run failed
    ranked: Array  # the learners that have every problem
    ranking: statistics.Ranking | None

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

    def table(self) -> Table:
        summary = self.summary
        plain = in_decibels if summary.in_db(summary.metric) else rounded
        keys = [" ".join(words) for words in self.problems]
        ranks = np.full(len(self.learners), np.nan)
        if self.ranking:
            ranks[self.ranked] = self.ranking.mean_ranks
        order = np.argsort(ranks, kind="stable")
        cells = np.vstack([self.scores, ranks])[:, order]
        keys.append("mean_rank")
        rows = [
            {"label": " ".join(self.learners[i]), **dict(zip(keys, own.tolist(), strict=True))}
            for i, own in zip(order, cells.T, strict=True)
        ]
        is_best = np.isfinite(cells) & (cells == np.fmin.reduce(cells, axis=1)[:, None])
        columns = [
            Column("label", "Learner"),
            *(
                Column(key, labels.title(words), lambda x: "failed" if x == np.inf else plain(x))
                for key, words in zip(keys, self.problems, strict=False)
            ),
            Column("mean_rank", "Mean rank", lambda x: "-" if x != x else f"{x:.2f}"),
        ]
        caption = (
            f"{summary.score_name(summary.metric)} on each problem"
            f"{', in dB' * summary.in_db(summary.metric)}, with the best in bold. "
            f"A learner with a failed run ranks last there. {self.describe_test()}"
        )
        bold = frozenset((int(row), keys[k]) for k, row in np.argwhere(is_best))
        return Table("across", caption, columns, rows, bold)


def standings(summary: Summary) -> Standings | None:
    results = summary.results
    learners: dict[Words, int] = {}
    problems: dict[Words, int] = {}
    places = [
        (
            problems.setdefault(labels.problem(results.words[i]), len(problems)),
            learners.setdefault(labels.learner(results.words[i]), len(learners)),
        )
        for i in summary.configs
    ]
    if len(problems) < 2 or len(learners) < 2 or len(problems) * len(learners) > MOST_CELLS:
        return None
    scores = np.full((len(problems), len(learners)), np.nan)
    means = np.where(results.failed.any(axis=1), np.inf, summary.finals[summary.metric].mean)
    scores[tuple(np.transpose(places))] = means[summary.configs]
    ranked = np.flatnonzero(~np.isnan(scores).any(axis=0))
    ranking = statistics.rank(scores[:, ranked], summary.confidence) if len(ranked) > 1 else None
    return Standings(summary, list(learners), list(problems), scores, ranked, ranking)
