"""Rates of convergence: the p in error ≈ C·nᵖ, for a batch learner with n centres."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from . import labels
from .metrics import COSTS, title
from .result_file import Array
from .statistics import Estimate, Moments
from .summary import Summary
from .tables import Column, Table
from .text import number, percent

FEWEST_POINTS = 3
SIZE = "support_vectors"


@dataclass(frozen=True)
class Rate:
    slope: float
    radius: float
    factor: float  # C
    first: float  # centres
    last: float
    runs: int

    def at(self, centres: Array) -> Estimate:
        return Estimate(self.factor * centres**self.slope, np.full(len(centres), np.nan))


def stepped(summary: Summary) -> list[int]:
    results = summary.results
    batch = (i for i in summary.configs if not results.is_stream[i] and results.usable[i].any())
    return [i for i in batch if results.own_steps(i).sum() >= FEWEST_POINTS]


def converging(summary: Summary) -> list[str]:
    """The metrics that should fall as centres are added."""
    others = (*COSTS, "rkhs_norm", "online_mse")
    names = dict.fromkeys([summary.metric, *summary.results.metrics])
    return [name for name in names if name not in others and summary.has(name)]


def centres(summary: Summary, config: int) -> tuple[Array, bool]:
    """At each point of its curve, and whether they are: steps stand in, unless the centres grow."""
    steps, size = summary.curve(SIZE, config)
    do_grow = bool(size.mean[0] > 0 and (np.diff(size.mean) > 0).all())
    return size.mean if do_grow else steps, do_grow


def _runs(summary: Summary, metric: str, config: int) -> Iterator[Array]:
    own = summary.results.own_steps(config)
    for *_, values in summary.results.blocks(metric, config, config + 1):
        yield from values[0][:, own]


def fit(summary: Summary, metric: str, config: int) -> Rate | None:
    """A line through each run's logarithms, by least squares. It leaves out the first quarter of
    the run, which is not yet asymptotic, unless --over gives a window."""
    results, lines, spans = summary.results, [], []
    steps = results.steps[results.own_steps(config)]
    counts = _runs(summary, SIZE, config) if centres(summary, config)[1] else repeat(steps)
    runs = zip(_runs(summary, metric, config), counts, results.last_step[config], strict=False)
    for run, sizes, end in runs:
        start, stop = summary.over.window or (end / 4, end)
        used = (
            (steps > start) & (steps <= min(stop, end)) & (run > 0) & np.isfinite(run) & (sizes > 0)
        )
        if len(set(sizes[used])) >= FEWEST_POINTS:
            lines.append(np.polyfit(np.log(sizes[used]), np.log(run[used]), 1))
            spans.append(sizes[used][[0, -1]])
    if not lines:
        return None
    line = Moments.of(np.array(lines), axis=0).estimate(summary.confidence)
    slope, offset = line.mean.tolist()
    first, last = float(np.min(spans)), float(np.max(spans))
    with np.errstate(over="ignore"):
        return Rate(slope, float(line.radius[0]), float(np.exp(offset)), first, last, len(lines))


def method(summary: Summary) -> str:
    window = summary.over.window
    where = f"steps {window[0] + 1:,} to {window[1]:,}" if window else "its last three quarters"
    return (
        "A rate is the slope of a least-squares line through a run's logarithms, "
        f"over {where}, as a mean over the runs."
    )


def table(summary: Summary, metrics: Sequence[str], configs: Sequence[int]) -> Table | None:
    results, rows = summary.results, []
    for metric, config in ((metric, config) for config in configs for metric in metrics):
        if rate := fit(summary, metric, config):
            problem, name = labels.filed(results.words[config])
            rows.append(
                {"label": results.labels[config], "metric": metric, "title": title(metric)}
                | {"filed": (problem, name), "rate": rate.slope, "rate_radius": rate.radius}
                | {"span": f"{number(rate.first, 3)} to {number(rate.last, 3)}"}
                | vars(rate)
            )
    columns = [
        Column("label", "Configuration"),
        Column("metric"),
        Column("title", "Metric", in_csv=False),
        Column("rate", "Rate", "{:.2f}".format),
        Column("rate_radius", "±" * (results.trials > 1), lambda x: number(x, 2)),
        Column("factor"),
        Column("span", "Centres", str, is_minor=True, in_csv=False),
        *map(Column, ("first", "last")),
        Column("runs"),
    ]
    caption = f"Rates of convergence in the number of centres. {method(summary)}"
    if results.trials > 1:
        caption += f" ± gives the {percent(summary.confidence)} confidence interval."
    return Table("rates", caption, columns, rows) if rows else None
