"""Demšar's critical-difference diagram."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..across import Standings
from ..result_file import Array
from ..tables import as_csv
from . import canvas

MOST_LEARNERS = 40
BAR_INCHES = 0.055
HEAD = 0.55  # inches above the line of ranks


def cliques(ranks: Array, difference: float) -> list[tuple[int, int]]:
    """The longest stretches of sorted ranks whose ends do not differ."""
    ends = np.searchsorted(ranks, ranks + difference) - 1
    return [(i, end) for i, end in enumerate(ends) if end > i and (i == 0 or end > ends[i - 1])]


def _sorted(standings: Standings) -> tuple[list[str], Array]:
    assert standings.ranking
    order = np.argsort(standings.ranking.mean_ranks, kind="stable")
    names = [" ".join(standings.learners[i]) for i in standings.ranked[order]]
    return names, standings.ranking.mean_ranks[order]


def _head(standings: Standings) -> float:
    return HEAD + 1.4 * canvas.line_inches() * bool(standings.heading)


def _layout(standings: Standings, inches: float) -> tuple[list[str], float, float, float]:
    """The texts, and in inches: their side, their pitch, and the first one's depth."""
    assert standings.ranking
    names, ranks = _sorted(standings)
    texts = [f"{name} ({rank:.1f})" for name, rank in zip(names, ranks, strict=True)]
    side = min(0.36 * inches, 0.16 + canvas.SLACK * max(map(canvas.breadth, texts)))
    texts = [canvas.wrap(text, (side - 0.15) / canvas.SLACK) for text in texts]
    pitch = 0.01 + canvas.line_inches() * max(map(canvas.lines_of, texts))
    bars = len(cliques(ranks, standings.ranking.critical_difference))
    return texts, side, pitch, BAR_INCHES * (bars + 1) + pitch / 2


def paint(axes: Axes, standings: Standings) -> None:
    """All of it lies within the axes, whose x is the rank and whose y is in inches."""
    assert standings.ranking
    inches, (_, ranks) = axes.bbox.width / axes.figure.dpi, _sorted(standings)
    texts, side, pitch, first = _layout(standings, inches)
    count, difference = len(ranks), standings.ranking.critical_difference
    half, margin = math.ceil(count / 2), (count - 1) * side / (inches - 2 * side)
    top = -_head(standings)
    axes.set(xlim=(1 - margin, count + margin), ylim=(first + pitch * (half - 0.4), top), yticks=[])
    if standings.heading:
        axes.text((1 + count) / 2, top + 0.03, standings.heading, ha="center", va="top")
    axes.set_xticks(range(1, count + 1, math.ceil(count / (5 * (inches - 2 * side)))))
    axes.xaxis.tick_top()
    axes.grid(False)
    for name, spine in axes.spines.items():
        spine.set_visible(name == "top")
    axes.spines["top"].set_position(("data", 0))
    axes.spines["top"].set_bounds(1, count)
    for place, (rank, text) in enumerate(zip(ranks, texts, strict=True)):
        is_left = place < half
        y, edge = first + pitch * (place if is_left else count - 1 - place), 1 if is_left else count
        axes.plot([rank, rank, edge], [0, y, y], color=canvas.GREY, lw=0.6)
        axes.annotate(
            text,
            (edge, y),
            (-3 if is_left else 3, 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            size=canvas.small(),
        )
    for row, (start, end) in enumerate(cliques(ranks, difference)):
        axes.plot(ranks[[start, end]], [BAR_INCHES * (row + 1)] * 2, color="black", lw=1.8)
    axes.plot([1, min(1 + difference, count)], [-0.3, -0.3], color="black", lw=1, marker="|")
    axes.text(1, -0.37, f"Critical difference: {difference:.2f}", size=canvas.small())


def draw(standings: Standings, name: str, scope: str = "", *more: str) -> Iterator[canvas.Picture]:
    if not standings.ranking or len(standings.ranked) > MOST_LEARNERS:
        return
    texts, _, pitch, first = _layout(standings, canvas.width())
    depth = first + pitch * (math.ceil(len(texts) / 2) - 0.4)
    figure = Figure((canvas.width(), _head(standings) + depth))
    paint(figure.add_axes((0, 0, 1, 1)), standings)
    names, ranks = _sorted(standings)
    difference = standings.ranking.critical_difference
    rows = ((*row, difference) for row in zip(names, ranks.tolist(), strict=True))
    yield canvas.finish(
        figure,
        name,
        f"Mean ranks over the problems{scope}, the best on the left.",
        "A bar joins learners that the test does not tell apart.",
        *more,
        standings.describe_test(),
        data=as_csv(("learner", "mean_rank", "critical_difference"), rows),
    )
