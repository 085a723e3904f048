"""A metric against steps."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from .. import labels
from ..metrics import BASELINES, ROUTINE
from ..summary import Summary
from . import canvas, panels, scales, style
from .chart import Chart, Line, Panel, drawn_x, level

MOST_CURVES = 63


def _step_name(summary: Summary, configs: Sequence[int]) -> str:
    is_stream = summary.results.is_stream[list(configs)]
    return "Samples seen" if is_stream.all() else "Step or sample" if is_stream.any() else "Step"


def baseline(summary: Summary, metric: str, configs: Sequence[int]) -> list[Line]:
    """The error of learning nothing, if these have only one."""
    if metric not in summary.baselines:
        return []
    levels = summary.baselines[metric][list(configs)]
    levels = levels[np.isfinite(levels)]
    if not levels.size or np.ptp(levels) > 0.02 * levels.max():
        return []
    return [level(BASELINES[metric][1], levels.mean(), look=canvas.REFERENCE)]


def choose(
    summary: Summary, metric: str, configs: Sequence[int], may_divide: bool
) -> tuple[list[panels.Hand], str]:
    """The panels of those that have the metric, and the caption's word on any that do not fit."""
    results = summary.results
    # A metric such as online_mse is not every learner's.
    lacks = np.isnan(summary.finals[metric].mean) & results.usable.any(axis=1)
    configs = [i for i in configs if not lacks[i]]
    rivals, most, problems = configs, MOST_CURVES, len(summary.units(configs))
    kinds = labels.group(configs, lambda i: (results.words[i][0], labels.problem(results.words[i])))
    is_field = (
        len(configs) > most and len({results.words[i][0] for i in configs}) > panels.MOST_LINES
    )
    if is_field:  # many learners: a panel for each problem, with its leaders
        rivals = sorted(summary.best(settings, 1)[0] for settings in kinds)
        most = min(most, panels.MOST_LINES * problems)
    chosen = summary.best(rivals, most)
    hands = panels.deal(chosen, results.words, lambda i: results.problems[i].units, may_divide)
    left_out = panels.left_out(len(chosen), len(configs), "configurations")
    return hands, left_out + " A learner has only its best setting." * (len(rivals) < len(configs))


def _panel(summary: Summary, metric: str, hand: panels.Hand) -> Panel:
    lines, planned = [], summary.results.planned
    for config, name in zip(hand.members, hand.names, strict=True):
        steps, curve = summary.curve(metric, config, style.setting("smoothing", 1))
        # A one-step learner is the level that the others are measured against.
        is_level = planned[config] == 1 < planned[hand.members].max()
        lines.append(Line(name, "level" if is_level else "curve", steps, curve, [config]))
    lines += baseline(summary, metric, hand.members)
    return Panel(hand.title, lines, _step_name(summary, hand.members), summary.units(hand.members))


def _scale_x(grid: Sequence[Axes], drawn: Sequence[Panel]) -> None:
    for axes, panel in zip(grid, drawn, strict=True):
        scales.scale([axes], "x", drawn_x([panel]), may_log=False, name="step")


def chart(summary: Summary, metric: str, may_divide: bool = True) -> Chart | None:
    is_judged = metric == summary.metric and summary.results.usable[summary.configs].any()
    is_wanted = is_judged or (
        metric not in ROUTINE and np.isfinite(summary.finals[metric].mean[summary.configs]).any()
    )
    if not is_wanted and not summary.has(metric):
        return None
    hands, left_out = choose(summary, metric, summary.configs, may_divide)
    drawn = [_panel(summary, metric, hand) for hand in hands]
    longest = max((len(line.x) for panel in drawn for line in panel.lines), default=0)
    if longest < (1 if is_wanted else 2):  # a dot for each says no more than the table
        return None
    smoothing = style.setting("smoothing", 1)
    caption = (
        f"{summary.title(metric)} against steps.",
        f"Each point is the mean of the last {smoothing} records." * (smoothing > 1),
        summary.spread("any bands or bars"),
        left_out,
    )
    return Chart(summary, f"curve-{metric}", metric, drawn, caption, _scale_x)
