"""A comparison's intervals beside its margin."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from .. import labels
from ..comparison import Comparison, Row
from ..metrics import in_sentence
from . import canvas

MOST_ROWS = 80
LOOKS = {"inconclusive": 0, "better": 1, "worse": 2, "equivalent": 3}


def _sheet(comparison: Comparison, rows: list[Row], names: list[str], pitch: float) -> Figure:
    middles, lows, highs = 100 * np.array([(r.relative_difference, r.low, r.high) for r in rows]).T
    longest = max(len(line) for name in names for line in name.split("\n"))
    left, right, height = 0.25 + longest / canvas.LETTERS_PER_INCH, 0.7, pitch * (len(rows) + 0.5)
    figure = Figure((canvas.width(), height + 0.5))
    axes = canvas.place(figure, left, 0.05, canvas.width() - left - right, height)

    margin = 100 * comparison.margin
    ends = np.concatenate([middles, lows, highs, [-margin, margin]])
    ends = ends[np.isfinite(ends)]
    # One configuration far off would otherwise shrink the margin to a hair.
    if abs(ends).max() > 30 * (linear := max(margin, 1)):
        axes.set_xscale("symlog", linthresh=linear)
        powers = 10.0 ** np.arange(np.ceil(np.log10(linear)), np.log10(abs(ends).max()))
        powers = powers[:: len(powers) // int(canvas.width() - 1) + 1]
        axes.set_xticks([*-powers[-powers >= ends.min()], 0, *powers])
        axes.minorticks_off()
    axes.xaxis.set_major_formatter(canvas.tick_labels())
    axes.plot(ends, 0 * ends, linestyle="")
    left_end, right_end = axes.set_xlim(axes.get_xlim())  # unbounded intervals end at the edge
    axes.axvspan(-margin, margin, color=canvas.GREY, alpha=0.2, lw=0)
    axes.axvline(0, color=canvas.GREY, lw=0.8)
    for i, row in enumerate(rows):
        look = canvas.look(LOOKS[row.verdict])
        axes.plot(np.clip([lows[i], highs[i]], left_end, right_end), [i, i], color=look["color"])
        axes.plot(middles[i], i, **look)
        axes.text(
            1.02,
            i,
            row.verdict,
            transform=axes.get_yaxis_transform(),
            va="center",
            size=canvas.SMALL,
        )
    axes.set_yticks(range(len(rows)), names)
    axes.set_ylim(len(rows) - 0.25, -0.75)
    axes.set_xlabel(f"Difference in {in_sentence(comparison.metric)} (%)")
    return figure


def draw(comparison: Comparison) -> Iterator[canvas.Picture]:
    rows = comparison.comparisons[:MOST_ROWS]
    if not any(np.isfinite(row.relative_difference) for row in rows):
        return
    names = [
        canvas.wrap(": ".join(filter(None, labels.filed(words))), 0.38 * canvas.width())
        for words in comparison.words[:MOST_ROWS]
    ]
    pitch = 0.04 + canvas.LINE_INCHES * max(name.count("\n") + 1 for name in names)
    most = max(1, int((canvas.TALLEST - 0.5) / pitch - 0.5))
    yield from canvas.finish_all(
        [
            _sheet(comparison, rows[i : i + most], names[i : i + most], pitch)
            for i in range(0, len(rows), most)
        ],
        "comparison",
        comparison.describe(),
        "The grey band is the margin.",
        f"These are the first {MOST_ROWS}." if len(comparison.comparisons) > MOST_ROWS else "",
    )
