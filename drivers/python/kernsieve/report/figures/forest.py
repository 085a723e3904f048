"""A comparison's intervals beside its margin."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import labels
from ..comparison import Comparison
from ..metrics import in_sentence, is_power
from ..result_file import Array
from . import canvas, style
from .chart import Looks

MOST_ROWS = 80


def names_of(comparison: Comparison) -> list[str]:
    return [": ".join(filter(None, labels.filed(words))) for words in comparison.words]


def paint(
    axes: Axes, comparison: Comparison, rows: slice, names: list[str], looks: Looks, in_db: bool
) -> None:
    """In per cent, or in decibels."""
    shown = comparison.comparisons[rows]
    in_db &= is_power(comparison.metric)

    def placed(shares: list[Any]) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(
                10 * np.log10(np.add(shares, 1)) if in_db else np.multiply(shares, 100)
            )

    middles, lows, highs = placed([(r.relative_difference, r.low, r.high) for r in shown]).T
    below, margin = placed([-comparison.margin.below, comparison.margin.above])
    ends = np.concatenate([middles, lows, highs, [below, margin]])
    ends = ends[np.isfinite(ends)]
    # One configuration far off would otherwise shrink the margin to a hair.
    if not in_db and abs(ends).max() > 30 * (linear := max(margin, 1)):
        axes.set_xscale("symlog", linthresh=linear)
        powers = 10.0 ** np.arange(np.ceil(np.log10(linear)), np.log10(abs(ends).max()))
        powers = powers[:: len(powers) // max(2, int(axes.bbox.width / axes.figure.dpi)) + 1]
        axes.set_xticks([*-powers[-powers >= ends.min()], 0, *powers])
        axes.minorticks_off()
    axes.xaxis.set_major_formatter(canvas.tick_labels())
    axes.plot(ends, 0 * ends, linestyle="")
    left_end, right_end = axes.set_xlim(axes.get_xlim())  # unbounded intervals end at the edge
    axes.axvspan(below, margin, color=canvas.GREY, alpha=0.2, lw=0)
    axes.axvline(0, color=canvas.GREY, lw=0.8)
    for i, (row, words) in enumerate(zip(shown, comparison.words[rows], strict=True)):
        look = style.look(*looks[" ".join(labels.learner(words))])
        axes.plot(np.clip([lows[i], highs[i]], left_end, right_end), [i, i], color=look["color"])
        axes.plot(middles[i], i, **look)
        axes.text(
            1.02,
            i,
            row.verdict,
            transform=axes.get_yaxis_transform(),
            va="center",
            size=canvas.small(),
        )
    axes.set_yticks(range(len(shown)), names[rows])
    axes.set_ylim(len(shown) - 0.25, -0.75)
    axes.set_xlabel(f"Difference in {in_sentence(comparison.metric)} ({'dB' if in_db else '%'})")


def draw(comparison: Comparison, looks: Looks, in_db: bool) -> Iterator[canvas.Picture]:
    """Its data are the table's."""
    rows = comparison.comparisons[:MOST_ROWS]
    if not any(np.isfinite(row.relative_difference) for row in rows):
        return
    names = [canvas.wrap(name, 0.38 * canvas.width()) for name in names_of(comparison)[:MOST_ROWS]]
    pitch = 0.04 + canvas.line_inches() * max(map(canvas.lines_of, names))
    left, right = (
        0.2 + canvas.SLACK * max(map(canvas.breadth, names)),
        0.15 + canvas.breadth("inconclusive"),
    )
    most, figures = max(1, int((canvas.tallest() - 0.5) / pitch - 0.5)), []
    for first in range(0, len(rows), most):
        end = min(first + most, len(rows))
        height = pitch * (end - first + 0.5)
        figures.append(Figure((canvas.width(), height + 0.1 + 2.7 * canvas.line_inches())))
        axes = canvas.place(figures[-1], left, 0.05, canvas.width() - left - right, height)
        paint(axes, comparison, slice(first, end), names, looks, in_db)
    yield from canvas.finish_all(
        figures,
        "comparison",
        comparison.describe(),
        "The grey band is the margin.",
        f"These are the first {MOST_ROWS}." if len(comparison.comparisons) > MOST_ROWS else "",
    )
