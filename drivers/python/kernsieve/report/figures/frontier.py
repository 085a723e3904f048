"""Error against cost on each problem. Only the learners on its frontier are named."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from .. import costs, labels
from ..summary import Summary
from . import canvas, curves, panels, scales
from .chart import Chart, Line, Panel, drawn_x

MOST_PANELS = 24
OTHERS = {"color": "#b8b8b8", "linestyle": "", "marker": "o", "ms": 2.2, "mew": 0, "zorder": 1.5}
STAIRS = {"color": canvas.GREY, "linewidth": 0.8, "drawstyle": "steps-post", "zorder": 1.7}


def _panel(summary: Summary, cost: costs.Cost, configs: list[int], is_few: bool) -> Panel:
    words, error = summary.results.words, summary.finals[summary.metric]
    front = costs.frontier(summary, cost, configs)
    named = sorted(configs if is_few else front, key=lambda i: cost.values[i])
    lines = [
        Line(
            words[own[0]][0],
            "points",
            cost.values[own],
            error[own],
            own,
            {"linestyle": "", "ms": 4.2},
        )
        for own in labels.group(named, lambda i: words[i][0])
    ]
    lines.append(Line("frontier", "plain", cost.values[front], error[front], front, STAIRS))
    if rest := sorted(set(configs) - set(named)):
        look = OTHERS | {"rasterized": len(rest) > 1000}
        lines.append(Line("off the frontier", "plain", cost.values[rest], error[rest], rest, look))
    idle = curves.baseline(summary, summary.metric, configs)
    # Runs on the edge of divergence would flatten the points that matter.
    top = max([error.mean[front[0]], *(line.y.mean[0] for line in idle)])
    ceiling = top * (2 if idle else 100) if top > 0 else np.inf
    if not is_few and top > 0:  # so would the worst of a crowd
        ceiling = min(ceiling, 1.5 * max(error.mean[front[0]], np.median(error.mean[configs])))
    title = labels.title(labels.problem(words[configs[0]]))
    return Panel(title, lines + idle, cost.title, summary.units(configs), ceiling)


def _scale_x(grid: Sequence[Axes], drawn: Sequence[Panel]) -> None:
    scales.scale(grid, "x", drawn_x(drawn), name="cost")


def chart(summary: Summary, cost: costs.Cost) -> Chart | None:
    parts = [[i for i in part if np.isfinite(cost.values[i])] for part in summary.by_problem()]
    if not (parts := [part for part in parts if len(set(cost.values[part])) > 1]):
        return None
    is_few = len({summary.results.words[i][0] for i in summary.configs}) <= panels.MOST_LINES
    is_few &= max(map(len, parts)) <= 100
    drawn = [_panel(summary, cost, part, is_few) for part in parts[:MOST_PANELS]]
    unknown = int(np.isnan(cost.values[summary.configs]).sum())
    means = summary.finals[summary.metric].mean
    high = sum(
        int((means[p] > panel.ceiling).sum()) for p, panel in zip(parts, drawn, strict=False)
    )
    caption = (
        f"{summary.score_name(summary.metric)} against {cost.words}.",
        "The frontier joins the configurations that none beats on both counts. It is picked on "
        "the trials that it shows, so it lies a little low.",
        summary.spread("any bars"),
        f"Not shown: {unknown:,} with a failed run, no score or no cost." * bool(unknown),
        f"Far above the others, and so perhaps off the scale: {high:,}." * bool(high),
        f"These are the first {MOST_PANELS} problems." * (len(parts) > MOST_PANELS),
    )
    return Chart(summary, "frontier", summary.metric, drawn, caption, _scale_x, is_scatter=True)
