"""Final error against time and model size, a point for each configuration."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from .. import labels
from ..metrics import TITLES
from ..result_file import Array
from ..summary import Summary
from . import canvas, panels

MOST_PANELS = 24
MOST_BARS = 100
OFF_SCALE = 100  # times the error of learning nothing


def _number_front(axes: Axes, configs: list[int], cost: Array, error: Array) -> None:
    """Numbers the points that no other beats on both counts, where there is room."""
    least = np.inf
    taken: list[Array] = []
    to_inches = axes.transData + axes.figure.dpi_scale_trans.inverted()
    for i in sorted(configs, key=lambda i: (cost[i], error[i])):
        if error[i] < least:
            least, place = error[i], to_inches.transform((cost[i], error[i]))
            if all((abs(place - other) > (0.25, 0.12)).any() for other in taken):
                taken.append(place)
                axes.annotate(
                    f"#{i}",
                    (cost[i], error[i]),
                    xytext=(-3, -3),
                    textcoords="offset points",
                    ha="right",
                    va="top",
                    size=canvas.SMALL,
                )


def _figure(summary: Summary, name: str, title: str, cost: Array) -> Iterator[canvas.Picture]:
    words, error = summary.results.words, summary.finals[summary.metric]
    # Runs on the edge of divergence would flatten the points that matter.
    is_off_scale = error.mean > OFF_SCALE * summary.baselines.get(summary.metric, np.inf)
    off_scale = int(is_off_scale[summary.configs].sum())
    free = int((cost[summary.configs] == 0).sum())  # they would rule out a logarithmic scale
    is_known = (cost > 0) & np.isfinite(error.mean) & ~is_off_scale
    if is_known[summary.configs].sum() < 2:
        return
    problems = panels.by_problem(
        summary.configs, words, lambda i: summary.results.problems[i].units
    )
    problems = [part for part in problems if is_known[part].sum() > 1][:MOST_PANELS]
    if not problems:
        return
    # With few points each has its own look; with many, each learner has.
    is_few = max(map(len, problems)) <= panels.MOST_LINES
    titles = [labels.problem(labels.shared([words[i] for i in part])) for part in problems]
    kinds = [panels.group(part, lambda i: i if is_few else words[i][0]) for part in problems]
    legends = [
        [
            (
                " ".join(labels.without(words[kind[0]], shared) if is_few else words[kind[0]][:1])
                + summary.losses(kind),
                {**canvas.look(index), "linestyle": ""},
            )
            for index, kind in enumerate(of_problem)
        ]
        for shared, of_problem in zip(titles, kinds, strict=True)
    ]
    figures, grid = canvas.grid(
        list(map(labels.title, titles)), legends, title, summary.title(summary.metric)
    )
    canvas.scale(grid, "x", cost[[i for i in summary.configs if is_known[i]]])
    contents = [[error[[i for i in part if is_known[i]]]] for part in problems]
    canvas.scale_heights(
        grid, contents, list(map(summary.units, problems)), in_db=summary.in_db(summary.metric)
    )
    for axes, part, of_problem, legend in zip(grid, problems, kinds, legends, strict=True):
        for kind, (_, look) in zip(of_problem, legend, strict=True):
            known = [i for i in kind if is_known[i]]
            x, y = cost[known], error[known]
            if len(part) > MOST_BARS:
                axes.plot(x, y.mean, **look, ms=2, rasterized=True)
            elif known:
                common = labels.shared([words[i] for i in known])
                if len(labels.without(words[known[0]], common)) == 1:  # one parameter's path
                    order = np.argsort(x)
                    axes.plot(x[order], y.mean[order], color=look["color"], lw=0.6, alpha=0.6)
                canvas.bars(axes, x, y, **look, lw=0.8)
        if not is_few:
            _number_front(axes, [i for i in part if is_known[i]], cost, error.mean)
    noun = title[0].lower() + title[1:].removesuffix(" (s)")
    yield from canvas.finish_all(
        figures,
        f"cost-{name}",
        f"{summary.score_name(summary.metric)} against {noun}.",
        summary.spread("any bars"),
        f"Not shown: {free:,} at 0." if free else "",
        f"Off the scale: {off_scale:,} with over {OFF_SCALE} times the error of learning nothing."
        if off_scale
        else "",
        ""
        if is_few
        else "Points that none beats on both counts carry their number in the summary.",
    )


def draw(summary: Summary) -> Iterator[canvas.Picture]:
    costs = [
        (name, TITLES[metric], summary.finals[metric].mean)
        for name, metric in summary.costs.items()
        if summary.has(metric)
    ]
    costs.append(("size", "Model size (centres or features)", summary.size))
    for cost in costs:
        yield from _figure(summary, *cost)
