"""The figures of `kernsieve report`, each on a Matplotlib `ax`, which it returns.

`results` is what `open_results` or `run` returned, a selection from it, or a path. Without an `ax`,
there is a new figure. Keyword options are the command's, such as `metric="online_mse"`,
`over="300:500"`, `db=True` or `only=["klms", "rff*"]`.
"""

import argparse
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import xarray as xr
from matplotlib.axes import Axes

from .report import across, costs, options
from .report.comparison import compare
from .report.errors import BadInput
from .report.figures import chart, fits, forest, sweeps
from .report.figures import convergence as _convergence
from .report.figures import curves as _curves
from .report.figures import frontier as _frontier
from .report.figures import ranks as _ranks
from .report.figures import style as _style
from .report.results import Results
from .report.selection import results_of
from .report.summary import Summary

__all__ = ["comparison", "convergence", "curves", "fit", "frontier", "ranks", "style", "sweep"]

Source = xr.Dataset | str | os.PathLike[str]
_OPTIONS = (
    "metric",
    "only",
    "over",
    "db",
    "confidence",
    "cost",
    "baseline",
    "margin",
    "given_data",
    "simultaneous",
)


@contextmanager
def style(*files: str | os.PathLike[str], width: str = "page") -> Iterator[None]:
    """Within it, figures have the report's look, as changed by these files of --style."""
    if width not in options.WIDTHS:
        raise ValueError(f"width is {' or '.join(options.WIDTHS)}, and not {width!r}")
    try:
        with _style.use(options.WIDTHS[width], [os.fspath(file) for file in files]):
            inches, height = matplotlib.rcParams["figure.figsize"]
            if height == _style.TALLEST:  # which is a limit, and no shape for one panel
                matplotlib.rcParams["figure.figsize"] = inches, min(0.75 * inches, 3)
            matplotlib.rcParams["figure.constrained_layout.use"] = True
            yield
    except BadInput as error:
        raise ValueError(str(error)) from None


def _parsed(given: dict[str, Any]) -> argparse.Namespace:
    words = []
    for key, values in given.items():
        if key not in _OPTIONS:
            raise TypeError(f"unknown option '{key}'; there are {', '.join(_OPTIONS)}")
        for value in values if isinstance(values, list) and key == "only" else [values]:
            if value is not None and value is not False:
                words.append(f"--{key.replace('_', '-')}" + f"={value}" * (value is not True))
    return options.parse("report", [*words, "results"])


@contextmanager
def _drawing(
    results: Source, ax: Axes | None, given: dict[str, Any]
) -> Iterator[tuple[Summary, argparse.Namespace, Axes]]:
    try:
        parsed = _parsed(given)
        summary = Summary(
            Results(Path(results))
            if isinstance(results, str | os.PathLike)
            else results_of(results),
            parsed,
        )
        if ax is None:
            from matplotlib import pyplot  # which chooses a backend

            ax = pyplot.subplots()[1]
        # Labels stay text, unless a style says otherwise.
        plain: dict[Any, Any] = {"text.parse_math": False, "text.usetex": False}
        with matplotlib.rc_context({} if _style.setting("cycle") else plain):
            yield summary, parsed, ax
    except BadInput as error:
        raise ValueError(str(error)) from None


def _on(ax: Axes, found: chart.Chart | None, lack: str) -> Axes:
    if not found:
        raise BadInput(lack)
    found.on(ax)
    return ax


def _cost(summary: Summary, parsed: argparse.Namespace) -> costs.Cost:
    if not (cost := costs.of(summary, parsed.cost)):
        raise BadInput("fewer than two configurations have both a score and a cost")
    for text in cost.warnings:
        warnings.warn(text, stacklevel=3)
    return cost


def curves(results: Source, ax: Axes | None = None, **options: Any) -> Axes:
    """The metric against steps, on one problem."""
    with _drawing(results, ax, options) as (summary, _, ax):
        found = _curves.chart(summary, summary.metric, may_divide=False)
        return _on(ax, found, f"no run has a value of {summary.metric}")


def convergence(results: Source, ax: Axes | None = None, **options: Any) -> Axes:
    """The metric against a batch learner's centres, on logarithmic axes, with fitted rates."""
    with _drawing(results, ax, options) as (summary, _, ax):
        found = _convergence.chart(summary, summary.metric, may_divide=False)
        return _on(ax, found, f"no batch learner has three records of {summary.metric} above 0")


def sweep(
    results: Source, ax: Axes | None = None, *, parameter: str | None = None, **options: Any
) -> Axes:
    """The score against a swept parameter, which needs no name if it is the only one."""
    with _drawing(results, ax, options) as (summary, _, ax):
        swept = sweeps.sweeps(summary)
        if (key := parameter or " and ".join(swept)) not in swept:
            raise BadInput(f"name one swept parameter; there are {', '.join(swept) or 'none'}")
        sweeps.chart(summary, swept[key], summary.metric, may_divide=False).on(ax)
        return ax


def frontier(results: Source, ax: Axes | None = None, **options: Any) -> Axes:
    """The score against the cost, on one problem."""
    with _drawing(results, ax, options) as (summary, parsed, ax):
        found = _frontier.chart(summary, _cost(summary, parsed))
        return _on(ax, found, "no problem has two configurations with a score and unequal costs")


def ranks(
    results: Source, ax: Axes | None = None, *, budget: float | None = None, **options: Any
) -> Axes:
    """Mean ranks over the problems: of the configurations, or of the learners within a budget."""
    with _drawing(results, ax, options) as (summary, parsed, ax):
        if budget is None:
            found = across.standings(summary)
        else:
            found = costs.within(summary, _cost(summary, parsed), budget)
        if not found or not found.ranking:
            raise BadInput("ranks need two learners on two problems, within any budget")
        _ranks.paint(ax, found)
        return ax


def comparison(results: Source, ax: Axes | None = None, *, baseline: str, **options: Any) -> Axes:
    """Each configuration's difference from the baseline, beside the margin."""
    with _drawing(results, ax, options | {"baseline": baseline}) as (summary, parsed, ax):
        found, looks = compare(summary.results, parsed), chart.looks_of(summary.results.learners)
        forest.paint(ax, found, slice(None), forest.names_of(found), looks, parsed.db)
        return ax


def fit(results: Source, ax: Axes | None = None, *, view: str = "fit", **options: Any) -> Axes:
    """One configuration's snapshot. With two inputs, `view` is targets, fit or error."""
    with _drawing(results, ax, options) as (summary, _, ax):
        fits.paint(ax, summary, view)
        return ax
