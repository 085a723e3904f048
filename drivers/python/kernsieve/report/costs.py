"""What each configuration costs, and which learner is best within a budget."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import labels
from .across import Standings, describe_marks, p_against_best
from .errors import BadInput
from .metrics import CUMULATIVE, in_sentence, title
from .result_file import Array
from .summary import Summary
from .tables import Column, Table
from .text import number

MOST_BUDGETS = 6
MOST_NAMES = 4  # in a cell of a paper's table
_PER_SAMPLE = {
    "operations": "Operations per sample",
    "train_cpu_seconds": "CPU time per sample (s)",
    "train_seconds": "Time per sample (s)",
}


@dataclass(frozen=True)
class Cost:
    title: str
    words: str  # within a sentence
    values: Array  # by configuration: NaN for one that has no cost, no score or a failed run
    warnings: list[str]


def _metric(summary: Summary, wanted: str | None, scored: Array) -> tuple[str, list[str]]:
    time = summary.costs["train_seconds"]
    if wanted:
        name = {"time": time, "size": "support_vectors"}.get(wanted, wanted)
        return summary.results.choose_metric(name, summary.configs), []
    if not summary.has("operations"):
        return next(filter(summary.has, summary.costs.values()), "support_vectors"), []
    lacking = scored & ~(summary.lasts["operations"].mean > 0)
    if not lacking.any() or not summary.has(time):
        return "operations", []
    first = summary.results.words[lacking.argmax()][0]
    return time, [
        f"Cost is {in_sentence(time)}, since {first} counts no operations; "
        "--cost operations leaves out those that count none."
    ]


def of(summary: Summary, wanted: str | None) -> Cost | None:
    results = summary.results
    scored = np.isin(np.arange(results.configs), summary.configs)
    # A mean of the runs that survived would flatter a configuration.
    scored &= np.isfinite(summary.finals[summary.metric].mean) & ~results.failed.any(axis=1)
    metric, warnings = _metric(summary, wanted, scored)
    if metric == summary.metric and wanted:
        raise BadInput(f"--cost and --metric are both {metric}")
    if metric == summary.metric or metric not in summary.lasts:
        return None
    values, heading, words = summary.lasts[metric].mean, title(metric), in_sentence(metric)
    if metric in CUMULATIVE:
        values = values / [problem.train_rows for problem in results.problems]
        heading, words = _PER_SAMPLE[metric], f"{words} per sample"
    elif metric == "support_vectors":
        heading, words = "Centres or features", "centres or features"
    values = np.where(scored & (values > 0), values, np.nan)
    return Cost(heading, words, values, warnings) if np.isfinite(values).sum() > 1 else None


def frontier(summary: Summary, cost: Cost, configs: Sequence[int]) -> list[int]:
    """Those that no other beats on both counts, from the cheapest."""
    error, found = summary.finals[summary.metric].mean, list[int]()
    known = (i for i in configs if np.isfinite(cost.values[i]))
    for config in sorted(known, key=lambda i: (cost.values[i], error[i])):
        if not found or error[config] < error[found[-1]]:
            found.append(config)
    return found


def budgets(summary: Summary, cost: Cost) -> list[float]:
    """Round costs, from the first that buys something on every problem to one that buys all."""
    parts = [cost.values[part] for part in summary.by_problem()]
    low = max(np.nanmin(part) for part in parts if np.isfinite(part).any())
    high = np.nanmax(cost.values)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for multiples in (1, 3), (1,):
        marks = [float(f"{multiple}e{power}") for power in powers for multiple in multiples]
        marks = marks[np.searchsorted(marks, low) : np.searchsorted(marks, high) + 1]
        if len(marks) <= MOST_BUDGETS:
            break
    return marks[:: -math.ceil(len(marks) / MOST_BUDGETS)][::-1]


def held_out(runs: Array) -> tuple[Array, int]:
    """From scores by setting and trial: in each trial, that of the setting with the lowest mean in
    the other trials, which no luck in this one has chosen. And the setting that is best in all."""
    is_known = np.isfinite(runs)
    known = np.where(is_known, runs, 0)
    # Those before and those after: subtracting a huge score from the total would lose the rest.
    padded = np.pad(known, ((0, 0), (1, 1)))
    sums = padded.cumsum(axis=1)[:, :-2] + padded[:, ::-1].cumsum(axis=1)[:, -3::-1]
    counts = is_known.sum(axis=1, keepdims=True) - is_known
    usual = int(np.nanmean(runs, axis=1).argmin())
    means = np.where(is_known & (counts > 0), sums / np.maximum(counts, 1), np.inf)
    picks = np.where(np.isfinite(means).any(axis=0), means.argmin(axis=0), usual)
    return runs[picks, np.arange(runs.shape[1])], usual


@dataclass(frozen=True)
class _Within(Standings):
    owners: list[dict[int, int]]  # by problem: the learner of each configuration within the budget

    @cached_property
    def p(self) -> Array:
        """The largest of a learner's configurations. Held-out scores cannot be tested, since each
        is chosen by the other trials, and so they are not independent."""
        found = np.full(self.configs.shape, np.nan)
        for row, owners in zip(found, self.owners, strict=True):
            if owners:
                overlaps = np.array([self.summary.overlap(i) for i in owners])
                p = p_against_best(self.summary.scores[list(owners)], overlaps)
                learners = np.array(list(owners.values()))
                for learner in set(owners.values()):
                    row[learner] = p[learners == learner].max()
        return found


def within(summary: Summary, cost: Cost, budget: float) -> Standings:
    """A learner is a name, with all its settings. One that the budget cannot buy ranks last."""
    words, problems = summary.results.words, summary.by_problem()
    names = list(dict.fromkeys(words[i][0] for i in summary.configs))
    configs = np.full((len(problems), len(names)), -1)
    runs = np.full((*configs.shape, summary.results.trials), np.nan)
    is_last = np.zeros(configs.shape, bool)
    owners: list[dict[int, int]] = [{} for _ in problems]
    for row, part in enumerate(problems):
        for settings in labels.group(part, lambda i: words[i][0]):
            place = row, names.index(words[settings[0]][0])
            if bought := [i for i in settings if cost.values[i] <= budget]:
                runs[place], usual = held_out(summary.scores[bought])
                configs[place] = bought[usual]
                owners[row] |= dict.fromkeys(bought, place[1])
            else:
                is_last[place] = True
    headings = [labels.problem(words[part[0]]) for part in problems]
    learners: list[labels.Words] = [(name,) for name in names]
    heading = f"Budget: {number(budget, 6)} in {cost.words}"
    return _Within(summary, learners, headings, configs, runs, is_last, heading, owners)


def describe_choice(summary: Summary) -> str:
    if summary.results.trials == 1:
        return "A learner's setting is chosen on the one trial, which flatters those with many."
    return "In each trial, a learner has the setting within the budget that did best in the others."


def _shorten(text: str) -> str:
    names = text.split("; ")
    if len(names) <= MOST_NAMES + 1:
        return ", ".join(names)
    return f"{', '.join(names[:MOST_NAMES])} and {len(names) - MOST_NAMES} more"


def table(summary: Summary, cost: Cost, found: dict[float, Standings]) -> Table | None:
    words, rows = summary.results.words, []
    for problem, part in enumerate(summary.by_problem()):
        heading = labels.title(labels.problem(words[part[0]]))
        for budget, own in found.items():
            means = own.means[problem]
            if not (
                order := [k for k in np.argsort(means, kind="stable") if np.isfinite(means[k])]
            ):
                continue
            best, *rivals = order
            config, cell = own.configs[problem, best], own.cell(problem, best)
            tied = [own.learners[k][0] for k in rivals if not own.is_worse(problem, int(k))]
            rows.append(
                cell
                | {
                    "label": f"{heading} {number(budget)}".strip(),
                    "filed": (heading, number(budget)),
                    "problem": heading,
                    "budget": budget,
                    "best": own.learners[best][0],
                    "setting": " ".join(labels.learner(words[config])),
                    "cost": float(cost.values[config]),
                    "mean": cell[""],
                    "rivals": len(rivals),
                    "tied": "; ".join(tied),
                }
            )
    score = summary.title(summary.metric) + ", held out" * (summary.results.trials > 1)
    columns = [
        Column("label", "Budget", in_csv=False),
        *map(Column, ("problem", "budget", "best")),
        Column("setting", "Best, at its usual setting"),
        Column("cost", "Usual cost", lambda x: number(x, 2), is_minor=True),
        Column("text", score, str, in_csv=False),
        *map(
            Column, ("mean", "deviation", *("db", "db_deviation") * summary.in_db(summary.metric))
        ),
        Column("rivals", "Rivals", str, is_minor=True),
        Column("tied", "Cannot be told from it", shorten=_shorten),
    ]
    caption = (
        f"The best learner within each budget of {cost.words}, "
        f"with the setting that is best over all trials, and its cost. {describe_choice(summary)} "
        f"{summary.score_name(summary.metric)} is the mean ± the standard deviation of those runs. "
        "A rival is ruled out only if all its settings within the budget are significantly worse "
        f"than the best configuration there. {describe_marks(summary)}"
    )
    return Table("budgets", caption, columns, rows) if rows else None
