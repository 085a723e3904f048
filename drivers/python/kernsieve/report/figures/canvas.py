"""The look that all figures share: a grid of panels, each with its legend underneath."""

import io
import logging
import math
import re
import textwrap
import warnings
from collections.abc import Hashable, Iterator, Sequence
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

from ..result_file import Array
from ..statistics import Estimate
from ..text import decibels, number

# Okabe and Ito's colours, without the yellow. Dashes and markers repeat what they say.
COLOURS = ("#000000", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
DASHES = ((), (5, 1.5), (1.2, 1.2), (5, 1.2, 1.2, 1.2), (2.5, 2.5), (9, 2), (4, 1, 1, 1, 1, 1))
MARKERS = "os^DvPX"
GREY = "#777777"
REFERENCE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": (0, (1, 2))}

SMALL = 7  # points, of ticks and legends
LINE_INCHES = 0.135
LETTERS_PER_INCH = 17
TALLEST = 8.4  # inches, which leave a page room for a caption
SETTINGS: dict[str, Any] = {
    "text.parse_math": False,  # a $ in a label is a dollar sign
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "font.size": 8,
    "axes.titlesize": 7.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.fontsize": SMALL,
    "legend.columnspacing": 1.0,
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "legend.labelspacing": 0.35,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
}

Entry = tuple[str, dict[str, Any]]  # of a legend: the text, and how its line looks
Sheets = tuple[list[Figure], list[Axes]]


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    inches: float
    png: bytes
    pdf: bytes


@contextmanager
def style(inches: float) -> Iterator[None]:
    """Sets the user's matplotlibrc aside: with text.usetex, labels would be run as LaTeX."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    with (
        matplotlib.style.context(["default", SETTINGS, {"figure.figsize": (inches, TALLEST)}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        warnings.filterwarnings("ignore", ".*converting a masked element")  # 3.6, at a NaN bar
        yield


def width() -> float:
    """Of every figure, in inches."""
    return float(matplotlib.rcParams["figure.figsize"][0])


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


def _add_legend(
    axes: Axes, entries: Sequence[Entry], corner: tuple[float, float], abreast: int
) -> None:
    legend = axes.legend(
        [Line2D([], [], **line) for _, line in entries],
        ["-"] * len(entries),
        loc="upper left",
        bbox_to_anchor=corner,
        borderaxespad=0,
        ncols=abreast,
    )
    # Set afterwards, because a legend drops labels that begin with an underscore.
    for item, (text, _) in zip(legend.get_texts(), entries, strict=True):
        item.set_text(text)


def grid(titles: Sequence[str], legends: Sequence[Sequence[Entry]], x: str, y: str) -> Sheets:
    """As many figures as keep each within a page. They are laid out by arithmetic, which is several
    times quicker than Matplotlib's own engines."""
    count = len(titles)
    columns = min(count, int(width() / 3))
    left, right, below, handle = 0.72, 0.13, 0.42, 0.42
    cell = width() / columns
    across, height = cell - left - right, 2.5 if cell > 4 else 1.7
    titles = [wrap(title, across) for title in titles]
    legends = [
        [(wrap(text, cell - handle - 0.2), line) for text, line in legend] for legend in legends
    ]
    longest = max((len(text) for legend in legends for text, _ in legend), default=0)
    abreast = max(1, int((cell - 0.1) / (handle + longest / LETTERS_PER_INCH)))

    sheets: list[dict[int, float]] = [{}]  # the top of each panel
    depths = [0.0]
    for first in range(0, count, columns):
        row = range(count)[first : first + columns]
        above = 0.12 + LINE_INCHES * max(_lines(titles[i]) for i in row)
        lines = max(sum(_lines(text) for text, _ in legends[i]) for i in row)
        depth = above + height + below + LINE_INCHES * 1.1 * math.ceil(lines / abreast) + 0.08
        if sheets[-1] and depths[-1] + depth > TALLEST:
            sheets.append({})
            depths.append(0)
        sheets[-1] |= dict.fromkeys(row, depths[-1] + above)
        depths[-1] += depth

    figures, panels = [Figure((width(), depth)) for depth in depths], []
    for figure, tops in zip(figures, sheets, strict=True):
        for i, top in tops.items():
            axes = place(figure, i % columns * cell + left, top, across, height)
            axes.set(title=titles[i], xlabel=x, ylabel="" if i % columns else y)
            if legends[i]:
                _add_legend(axes, legends[i], ((0.1 - left) / across, -below / height), abreast)
            panels.append(axes)
    return figures, panels


def place(figure: Figure, left: float, top: float, breadth: float, height: float) -> Axes:
    """Axes at so many inches from the figure's top left corner."""
    across, down = figure.get_size_inches()
    return figure.add_axes(
        (left / across, 1 - (top + height) / down, breadth / across, height / down)
    )


def tick_labels(in_db: bool = False) -> ticker.Formatter:
    def text(value: float, _: object) -> str:
        return number(round(decibels(value), 9) if in_db else value, 6).replace("-", "−")

    return ticker.FuncFormatter(text)


def ends(axes: Axes, estimate: Estimate) -> tuple[Array, Array]:
    """Of the intervals, on axes that have their scale. A logarithmic one gets the interval for the
    logarithm of the mean, which cannot reach 0."""
    mean, radius = estimate.mean, estimate.radius
    if axes.get_yscale() != "log":
        return mean - radius, mean + radius
    with np.errstate(all="ignore"):
        factor = np.exp(np.minimum(radius / mean, 100))
        return mean / factor, mean * factor


def bars(axes: Axes, x: Array, estimate: Estimate, **look: Any) -> None:
    low, high = ends(axes, estimate)
    axes.errorbar(x, estimate.mean, (estimate.mean - low, high - estimate.mean), **look)


def scale(
    panels: Sequence[Axes],
    axis: str,
    values: Array,
    radii: Any = 0,
    *,
    may_log: bool = True,
    in_db: bool = False,
) -> bool:
    """Gives all panels one range, logarithmic if the values span a decade, and says whether."""
    is_shown = np.isfinite(values) & ((values > 0) | (not in_db))
    radii = np.broadcast_to(np.nan_to_num(radii, posinf=0), values.shape)[is_shown]
    values = values[is_shown]
    if not values.size:
        return False
    is_log = in_db or (may_log and bool(0 < values.min() <= values.max() / 10))
    # A wide interval runs off the panel, rather than squash every mean.
    if is_log:
        reach = np.log10(
            [np.maximum(values - radii, values / 3), values + np.minimum(radii, values)]
        )
    else:
        lows = values - radii
        reach = np.array([np.maximum(lows, 0) if values.min() >= 0 else lows, values + radii])
    low, high = reach.min(), reach.max()
    pad = 0.05 * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
    limits = np.array([low - pad, high + pad])
    for axes in panels:
        line = getattr(axes, f"{axis}axis")
        if is_log:
            axes.set(**{f"{axis}scale": "log", f"{axis}lim": 10 ** limits.clip(-300, 300)})
            ticks = (_decibel_ticks if in_db else _log_ticks)(*limits.clip(-300, 300))
            line.set_major_locator(ticker.FixedLocator(ticks))
            line.set_minor_locator(ticker.NullLocator())
        else:
            axes.set(**{f"{axis}lim": limits})
            is_whole = bool((values == values.round()).all())
            line.set_major_locator(
                ticker.MaxNLocator(6, steps=[1, 2, 5, 10], integer=is_whole, min_n_ticks=1)
            )
        line.set_major_formatter(tick_labels(in_db))
    return is_log


def scale_heights(
    panels: Sequence[Axes],
    contents: Sequence[Sequence[Estimate]],
    units: Sequence[Hashable],
    *,
    may_log: bool = True,
    in_db: bool = False,
) -> None:
    """Panels in the same units share a y axis, except those so high that they would flatten the
    others."""
    means = [np.hstack([item.mean for item in content]) for content in contents]
    radii = [np.hstack([item.radius for item in content]) for content in contents]
    tops = np.array([np.max(mean, initial=0, where=np.isfinite(mean)) for mean in means])
    apart: list[int] = []
    for unit in dict.fromkeys(units):
        alike = [i for i, own in enumerate(units) if own == unit]
        usual = median_low([tops[i] for i in alike if tops[i] > 0] or [0])
        high = [i for i in alike if may_log and tops[i] > 20 * usual]
        for part in ([i for i in alike if i not in high], *([i] for i in high)):
            values, spreads = (np.hstack([arrays[i] for i in part]) for arrays in (means, radii))
            scale([panels[i] for i in part], "y", values, spreads, may_log=may_log, in_db=in_db)
        apart += high
    for i in apart:
        panels[i].text(
            1,
            1,
            "own scale",
            transform=panels[i].transAxes,
            ha="right",
            va="top",
            size=SMALL,
            style="italic",
        )


def _log_ticks(low: float, high: float) -> list[float]:
    decades = high - low
    multiples = (1, 2, 5) if decades < 2 else (1, 3) if decades < 3 else (1,)
    powers = range(math.floor(low), math.ceil(high) + 1, math.ceil(decades / 6))
    return [multiple * 10.0**power for power in powers for multiple in multiples]


def _decibel_ticks(low: float, high: float) -> list[float]:
    levels = ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(10 * low, 10 * high)
    return [10 ** (min(level, 3000) / 10) for level in levels]


def finish_all(figures: Sequence[Figure], name: str, *caption: str) -> Iterator[Picture]:
    for i, figure in enumerate(figures):
        yield finish(figure, f"{name}-{i + 1}" if i else name, "Continued." if i else "", *caption)


def finish(figure: Figure, name: str, *caption: str) -> Picture:
    """The files hold no date, so that the same results give the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", dpi=220)
    figure.savefig(pdf, format="pdf", dpi=200, metadata={"CreationDate": None})
    return Picture(
        re.sub(r"[^a-z0-9_-]+", "_", name.lower())[:100],
        " ".join(filter(None, caption)),
        figure.get_figwidth(),
        png.getvalue(),
        pdf.getvalue(),
    )
