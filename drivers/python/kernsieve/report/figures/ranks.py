"""Demšar's critical-difference diagram."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from ..across import Standings
from ..result_file import Array
from . import canvas

MOST_LEARNERS = 40
BAR_INCHES = 0.07


def cliques(ranks: Array, difference: float) -> list[tuple[int, int]]:
    """The longest stretches of sorted ranks whose ends do not differ."""
    ends = np.searchsorted(ranks, ranks + difference) - 1
    return [(i, end) for i, end in enumerate(ends) if end > i and (i == 0 or end > ends[i - 1])]


def draw(standings: Standings) -> Iterator[canvas.Picture]:
    ranking, count = standings.ranking, len(standings.ranked)
    if not ranking or count > MOST_LEARNERS:
        return
    order = np.argsort(ranking.mean_ranks, kind="stable")
    ranks, width = ranking.mean_ranks[order], canvas.width()
    texts = [
        f"{' '.join(standings.learners[i])} ({rank:.1f})"
        for i, rank in zip(standings.ranked[order], ranks, strict=True)
    ]
    side = min(0.33 * width, 0.15 + max(map(len, texts)) / canvas.LETTERS_PER_INCH)
    texts = [canvas.wrap(text, side - 0.1) for text in texts]
    pitch = 0.04 + canvas.LINE_INCHES * max(text.count("\n") + 1 for text in texts)
    bars, half = cliques(ranks, ranking.critical_difference), math.ceil(count / 2)
    first = BAR_INCHES * (len(bars) + 1) + pitch / 2
    depth = first + pitch * (half - 0.5)

    figure = Figure((width, depth + 0.6))
    axes = canvas.place(figure, side, 0.55, width - 2 * side, depth)
    axes.set(xlim=(1, count), ylim=(depth, 0), yticks=[])
    axes.set_xticks(range(1, count + 1, math.ceil(count / (6 * (width - 2 * side)))))
    axes.xaxis.tick_top()
    axes.grid(False)
    for name, spine in axes.spines.items():
        spine.set_visible(name == "top")
    for place, (rank, text) in enumerate(zip(ranks, texts, strict=True)):
        is_left = place < half
        y, edge = first + pitch * (place if is_left else count - 1 - place), 1 if is_left else count
        axes.plot([rank, rank, edge], [0, y, y], color=canvas.GREY, lw=0.7, clip_on=False)
        axes.annotate(
            text,
            (edge, y),
            (-3 if is_left else 3, 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            size=canvas.SMALL,
        )
    for row, (start, end) in enumerate(bars):
        axes.plot(
            ranks[[start, end]], [BAR_INCHES * (row + 1)] * 2, color="black", lw=2.2, clip_on=False
        )
    reach = min(1 + ranking.critical_difference, count)
    axes.plot([1, reach], [-0.3, -0.3], color="black", lw=1, marker="|", clip_on=False)
    axes.text(
        1, -0.37, f"Critical difference: {ranking.critical_difference:.2f}", size=canvas.SMALL
    )
    yield canvas.finish(
        figure,
        "ranks",
        "Mean ranks over the problems, the best on the left.",
        "A bar joins learners that the test does not tell apart.",
        standings.describe_test(),
    )
