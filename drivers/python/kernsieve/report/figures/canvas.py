"""The look that all figures share: a grid of panels, each with its legend underneath."""

import io
import logging
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median_low
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..results import Array
from ..statistics import Estimate
from ..text import number

# Okabe and Ito's colours, without the yellow. Dashes and markers repeat what they say.
COLOURS = ("#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
DASHES = ((), (5, 1.5), (1.2, 1.2), (5, 1.2, 1.2, 1.2), (2.5, 2.5), (9, 2), (4, 1, 1, 1, 1, 1))
MARKERS = "os^DvPX"
GREY = "#777777"
REFERENCE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": (0, (1, 2))}

LINE_INCHES = 0.16
LETTERS_PER_INCH = 14
SETTINGS: dict[str, Any] = {
    "text.parse_math": False,  # a $ in a label is a dollar sign
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "font.size": 9,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handlelength": 3.2,
    "legend.labelspacing": 0.35,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
}

Entry = tuple[str, dict[str, Any]]  # of a legend: the text, and how its line looks


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    inches: float
    png: bytes
    pdf: bytes


@contextmanager
def style() -> Iterator[None]:
    """Sets the user's matplotlibrc aside: with text.usetex, labels would be run as LaTeX."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    with matplotlib.style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        warnings.filterwarnings("ignore", ".*converting a masked element")  # 3.6, at a NaN bar
        yield


def look(index: int) -> dict[str, Any]:
    """Once the colours are used up, markers are hollow, and then paired with other colours."""
    lap, place = divmod(index, len(COLOURS))
    return {
        "color": COLOURS[place],
        "linestyle": (0, DASHES[place]) if place else "-",
        "marker": MARKERS[(place + lap // 2) % len(MARKERS)],
        "markerfacecolor": "white" if lap % 2 else COLOURS[place],
    }


def wrap(text: str, inches: float) -> str:
    return textwrap.fill(text, int(inches * LETTERS_PER_INCH), break_on_hyphens=False)


def _lines(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def grid(
    titles: Sequence[str], legends: Sequence[Sequence[Entry]], x: str, y: str
) -> tuple[Figure, list[Axes]]:
    """Laid out by arithmetic, which is several times quicker than Matplotlib's own engines."""
    count = len(titles)
    columns = 2 if count == 4 else min(count, 3)
    width, height = (4.2, 2.7) if count < 3 else (2.9, 2.0)
    left, right, below = 0.72, 0.15, 0.5
    titles = [wrap(title, width) for title in titles]
    texts = [[wrap(text, width) for text, _ in legend] for legend in legends]
    is_brief = all(len(text) <= 24 for legend in texts for text in legend)
    abreast = 2 if is_brief and count < 3 else 1

    tops, depth = [], 0.0
    for first in range(0, count, columns):
        row = slice(first, first + columns)
        tops.append(depth + 0.15 + LINE_INCHES * max(map(_lines, titles[row])))
        legend_lines = math.ceil(max(sum(map(_lines, legend)) for legend in texts[row]) / abreast)
        depth = tops[-1] + height + below + LINE_INCHES * legend_lines + 0.1
    figure = Figure((columns * (left + width + right), depth))

    panels = []
    for i in range(count):
        start = (i % columns) * (left + width + right) + left
        axes = place(figure, start, tops[i // columns], width, height)
        axes.set(title=titles[i], xlabel=x, ylabel="" if i % columns else y)
        if legends[i]:
            legend = axes.legend(
                [Line2D([], [], **line) for _, line in legends[i]],
                ["-"] * len(texts[i]),
                loc="upper left",
                bbox_to_anchor=(-0.5 / width, -below / height),
                borderaxespad=0,
                ncols=abreast,
            )
            # Set afterwards, because a legend drops labels that begin with an underscore.
            for item, text in zip(legend.get_texts(), texts[i], strict=True):
                item.set_text(text)
        panels.append(axes)
    return figure, panels


def place(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Axes at so many inches from the figure's top left corner."""
    across, down = figure.get_size_inches()
    return figure.add_axes(
        (left / across, 1 - (top + height) / down, width / across, height / down)
    )


def tick_labels() -> ticker.Formatter:
    return ticker.FuncFormatter(lambda value, _: number(value, 6).replace("-", "−"))


def scale(
    panels: Sequence[Axes], axis: str, values: Array, radii: Any = 0, *, may_log: bool = True
) -> bool:
    """Gives all panels one range, logarithmic if the values span a decade, and says whether."""
    radii = np.broadcast_to(np.nan_to_num(radii, posinf=0), values.shape)[np.isfinite(values)]
    values = values[np.isfinite(values)]
    if not values.size:
        return False
    is_log = may_log and bool(0 < values.min() <= values.max() / 10)
    # A wide interval runs off the panel, rather than squash every mean.
    if is_log:
        ends = np.log10(
            [np.maximum(values - radii, values / 3), values + np.minimum(radii, values)]
        )
    else:
        lows = values - radii
        ends = np.array([np.maximum(lows, 0) if values.min() >= 0 else lows, values + radii])
    low, high = ends.min(), ends.max()
    pad = 0.05 * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
    limits = np.array([low - pad, high + pad])
    for axes in panels:
        line = getattr(axes, f"{axis}axis")
        if is_log:
            axes.set(**{f"{axis}scale": "log", f"{axis}lim": 10 ** limits.clip(-300, 300)})
            line.set_major_locator(ticker.FixedLocator(_log_ticks(*limits.clip(-300, 300))))
            line.set_minor_locator(ticker.NullLocator())
        else:
            axes.set(**{f"{axis}lim": limits})
            is_whole = bool((values == values.round()).all())
            line.set_major_locator(
                ticker.MaxNLocator(6, steps=[1, 2, 5, 10], integer=is_whole, min_n_ticks=1)
            )
        line.set_major_formatter(tick_labels())
    return is_log


def scale_heights(
    panels: Sequence[Axes], contents: Sequence[Sequence[Estimate]], *, may_log: bool = True
) -> None:
    """Panels share a y axis, except those so high that they would flatten the others."""
    means = [np.hstack([item.mean for item in content]) for content in contents]
    radii = [np.hstack([item.radius for item in content]) for content in contents]
    tops = np.array([np.max(mean, initial=0, where=np.isfinite(mean)) for mean in means])
    usual = median_low(tops[tops > 0]) if tops.any() else 0
    apart = [i for i, top in enumerate(tops) if may_log and top > 20 * usual]
    together = [i for i in range(len(panels)) if i not in apart]
    for part in (together, *([i] for i in apart)):
        values, spreads = (np.hstack([arrays[i] for i in part]) for arrays in (means, radii))
        scale([panels[i] for i in part], "y", values, spreads, may_log=may_log)
    for i in apart:
        panels[i].text(
            1,
            1,
            "own scale",
            transform=panels[i].transAxes,
            ha="right",
            va="top",
            size=7,
            style="italic",
        )


def _log_ticks(low: float, high: float) -> list[float]:
    decades = high - low
    multiples = (1, 2, 5) if decades < 2 else (1, 3) if decades < 3 else (1,)
    powers = range(math.floor(low), math.ceil(high) + 1, math.ceil(decades / 6))
    return [multiple * 10.0**power for power in powers for multiple in multiples]


def finish(figure: Figure, name: str, *caption: str) -> Picture:
    """The files hold no date, so that the same results give the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", dpi=200)
    figure.savefig(pdf, format="pdf", dpi=200, metadata={"CreationDate": None})
    return Picture(
        re.sub(r"[^a-z0-9_-]+", "_", name.lower())[:100],
        " ".join(filter(None, caption)),
        figure.get_figwidth(),
        png.getvalue(),
        pdf.getvalue(),
    )
