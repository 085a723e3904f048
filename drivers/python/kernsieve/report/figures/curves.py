"""A metric against steps, with confidence bands."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from ..metrics import BASELINES, is_error
from ..result_file import Array
from ..statistics import Estimate
from ..summary import Summary
from . import canvas, panels
from .panels import MOST_LINES, Panel

MOST_CURVES = 63
MOST_POINTS = 2000


def _thin(steps: Array, estimate: Estimate) -> tuple[Array, Estimate]:
    """Keeps the extremes of each stretch of a very long curve, so that no spike is lost."""
    if len(steps) > MOST_POINTS:
        kept = {0, len(steps) - 1}
        for stretch in np.array_split(np.arange(len(steps)), MOST_POINTS // 2):
            kept |= {stretch[pick(estimate.mean[stretch])] for pick in (np.argmin, np.argmax)}
        return steps[sorted(kept)], estimate[sorted(kept)]
    return steps, estimate


def _plot(axes: Axes, steps: Array, estimate: Estimate, index: int) -> None:
    look = canvas.look(index)
    if len(steps) == 1:
        canvas.bars(axes, steps, estimate, **look, capsize=2)
        return
    # Staggered, so that curves that coincide still show every marker.
    stride = max(1, len(steps) // 5)
    axes.plot(
        steps, estimate.mean, **look, markevery=(stride * (index + 1) // (MOST_LINES + 1), stride)
    )
    axes.fill_between(steps, *canvas.ends(axes, estimate), color=look["color"], alpha=0.18, lw=0)


def _step_name(summary: Summary, configs: Sequence[int]) -> str:
    is_stream = summary.results.is_stream[list(configs)]
    if is_stream.all():
        return "Samples seen"
    return "Step (a sample, for stream learners)" if is_stream.any() else "Step"


def _baseline(summary: Summary, metric: str, panel: Panel) -> float | None:
    """The error of learning nothing, if the panel has only one."""
    if metric not in summary.baselines:
        return None
    levels = summary.baselines[metric][panel.members]
    levels = levels[np.isfinite(levels)]
    return float(levels.mean()) if levels.size and np.ptp(levels) <= 0.02 * levels.max() else None


def _figure(summary: Summary, metric: str, dealt: list[Panel]) -> Iterator[canvas.Picture]:
    curves = {i: _thin(*summary.curve(metric, i)) for panel in dealt for i in panel.members}
    if max(len(steps) for steps, _ in curves.values()) == 1 and metric != summary.metric:
        return  # a dot for each configuration says no more than the table
    levels = [_baseline(summary, metric, panel) for panel in dealt]
    legends = [
        [
            (name + summary.losses([config]), canvas.look(index))
            for index, (config, name) in enumerate(zip(panel.members, panel.names, strict=True))
        ]
        + ([] if level is None else [(BASELINES[metric][1], canvas.REFERENCE)])
        for panel, level in zip(dealt, levels, strict=True)
    ]
    figures, grid = canvas.grid(
        [panel.title for panel in dealt], legends, "", summary.title(metric)
    )
    contents = [
        [curves[i][1] for i in panel.members]
        + ([] if level is None else [Estimate(np.array(level), np.array(0))])
        for panel, level in zip(dealt, levels, strict=True)
    ]
    # Whether a cost grows linearly is seen best on a linear scale.
    may_log = is_error(metric) or metric == "rkhs_norm"
    units = [summary.units(panel.members) for panel in dealt]
    canvas.scale_heights(grid, contents, units, may_log=may_log, in_db=summary.in_db(metric))
    for axes, panel, level in zip(grid, dealt, levels, strict=True):
        axes.set_xlabel(_step_name(summary, panel.members))
        planned = summary.results.planned[panel.members]
        for index, config in enumerate(panel.members):
            _plot(axes, *curves[config], index)
            first = curves[config][1].mean[0]
            if planned[index] == 1 < planned.max() and np.isfinite(first):
                # A one-step learner is the level that the others are measured against.
                axes.axhline(first, **{**canvas.look(index), "marker": ""})
        if level is not None:
            axes.axhline(level, **canvas.REFERENCE)
        drawn = [curves[i][0][np.isfinite(curves[i][1].mean)] for i in panel.members]
        canvas.scale([axes], "x", np.concatenate(drawn), may_log=False)

    yield from canvas.finish_all(
        figures,
        f"curve-{metric}",
        f"{summary.title(metric)} against steps.",
        summary.spread("bands"),
        panels.left_out(
            min(len(summary.configs), MOST_CURVES), len(summary.configs), "configurations"
        ),
    )


def draw(summary: Summary, metrics: Sequence[str]) -> Iterator[canvas.Picture]:
    results, chosen = summary.results, summary.best(summary.configs, MOST_CURVES)
    for metric in metrics:
        is_judged = metric == summary.metric
        if not summary.has(metric) and not (is_judged and results.usable[chosen].any()):
            continue
        # A metric such as online_mse is not every learner's.
        lacks = np.isnan(summary.finals[metric].mean) & results.usable.any(axis=1)
        if shown := [i for i in chosen if not lacks[i]]:
            dealt = panels.deal(shown, results.words, lambda i: results.problems[i].units)
            yield from _figure(summary, metric, dealt)
