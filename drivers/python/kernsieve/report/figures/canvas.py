"""The sheet that all figures share: a grid of lettered panels, above one legend."""

import io
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from ..errors import BadInput
from .scales import scale, tick_labels
from .style import COLOURS, look, setting
from .style import use as style

__all__ = ["COLOURS", "look", "scale", "style", "tick_labels"]  # for the reports of models

SLACK = 1.07  # letters that are fitted to pixels can be wider than they measure
GREY = "#777777"
REFERENCE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": (0, (1, 2))}
INSIDE: dict[str, Any] = {"frameon": True, "edgecolor": "none", "borderpad": 0.3}  # of a legend

Entry = tuple[str, dict[str, Any]]  # of a legend: the text, and how its line looks
Sheets = tuple[list[Figure], list[Axes]]


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    inches: float
    png: bytes
    pdf: bytes
    data: str = ""  # what is drawn, as CSV


def width() -> float:
    """Of every figure, in inches."""
    return float(rcParams["figure.figsize"][0])


def tallest() -> float:
    return float(rcParams["figure.figsize"][1])


def _points_of(size: float | str) -> float:
    """A style may give a size by name, such as "large"."""
    return FontProperties(size=size).get_size_in_points()


def small() -> float:
    """The points of a legend's type, and of other names in a figure."""
    return _points_of(rcParams["legend.fontsize"])


def line_inches() -> float:
    return small() * 1.25 / 72


def breadth(text: str, points: float | None = None) -> float:
    """In inches."""
    font = FontProperties(size=points or small())
    sizes = (text_to_path.get_text_width_height_descent(s, font, False) for s in text.split("\n"))
    return float(max(size[0] for size in sizes)) / 72


def wrap(text: str, inches: float, points: float | None = None) -> str:
    lines, letters = text, len(text)
    while letters > 4 and (excess := breadth(lines, points) / inches) > 1:
        letters = max(4, min(letters - 1, int(max(map(len, lines.split("\n"))) / excess)))
        lines = textwrap.fill(text, letters, break_on_hyphens=False)
    return lines


def lines_of(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def letter(index: int) -> str:
    return f"({chr(ord('a') + index % 26) * (index // 26 + 1)})"


def lettered(titles: Sequence[str]) -> list[str]:
    return [f"{letter(i)} {t}".strip() if len(titles) > 1 else t for i, t in enumerate(titles)]


def add_legend(owner: Axes | Figure, entries: Sequence[Entry], **where: Any) -> None:
    handles = [Line2D([], [], **line) for _, line in entries]
    legend = owner.legend(handles, ["-"] * len(entries), **where)
    # Set afterwards, because a legend drops labels that begin with an underscore.
    for item, (text, _) in zip(legend.get_texts(), entries, strict=True):
        item.set_text(text)


def _legend_layout(entries: Sequence[Entry]) -> tuple[list[Entry], int, float]:
    """The entries wrapped, the most columns that fit, and their depth."""
    em = small() / 72
    handle = em * (rcParams["legend.handlelength"] + rcParams["legend.handletextpad"])
    gap, room = em * rcParams["legend.columnspacing"], width() - 0.15
    entries = [(wrap(text, room - handle), line) for text, line in entries]
    sizes = [(handle + breadth(text) + gap, lines_of(text)) for text, _ in entries]
    for rows in range(1, len(entries) + 1):
        abreast = math.ceil(len(entries) / rows)
        least, longer = divmod(len(entries), abreast)  # as Matplotlib deals them
        starts = [i * least + min(i, longer) for i in range(abreast + 1)]
        columns = [sizes[starts[i] : starts[i + 1]] for i in range(abreast)]
        if abreast == 1 or sum(max(column)[0] for column in columns) - gap <= room:
            lines = max(sum(count for _, count in column) for column in columns)
            return entries, abreast, 0.08 + lines * em * (1.05 + rcParams["legend.labelspacing"])
    return [], 1, 0


def grid(
    titles: Sequence[str],
    legends: Sequence[Sequence[Entry]],
    x: str,
    y: str,
    order: Sequence[str] = (),
    is_dense: bool = False,
) -> Sheets:
    """As many figures as keep each within a page, with one legend for their panels' entries. They
    are laid out by arithmetic, which is several times quicker than Matplotlib's own engines."""
    count, type_size = len(titles), rcParams["font.size"] / 9
    fitting = width() / (2.2 if is_dense and count not in (2, 4) else 3)
    columns = min(count, setting("columns", max(1, int(fitting))))
    label, right, below = 0.18 * type_size, 0.13, 0.36 * type_size
    cell = (width() - label) / columns
    left = (0.5 if cell > 3.1 else 0.42) * type_size
    if (across := cell - left - right) < 0.4:
        raise BadInput("the style leaves the panels no room; take fewer columns, or smaller type")
    usual = 2.5 if cell > 4 and count == 1 else 1.7 if count <= 2 * columns else 1.25
    height = setting("panel_height", usual)
    points = _points_of(rcParams["axes.titlesize"])
    titles = [wrap(title, across + right / 2, points) for title in lettered(titles)]

    def legend(panels: Sequence[int]) -> tuple[list[Entry], int, float]:
        looks = {text: line for i in panels for text, line in legends[i]}
        return _legend_layout(
            [(t, looks[t]) for t in dict.fromkeys([*order, *looks]) if t in looks]
        )

    sheets: list[dict[int, float]] = [{}]  # the top of each panel
    depths = [0.0]
    for first in range(0, count, columns):
        row = range(count)[first : first + columns]
        above = 0.1 + points * 1.2 / 72 * max(lines_of(titles[i]) for i in row)
        depth = above + height + below
        if sheets[-1] and depths[-1] + depth + legend([*sheets[-1], *row])[2] > tallest():
            sheets.append({})
            depths.append(0)
        sheets[-1] |= dict.fromkeys(row, depths[-1] + above)
        depths[-1] += depth

    figures, panels = [], []
    for tops, depth in zip(sheets, depths, strict=True):
        entries, abreast, room = legend(list(tops))
        figures.append(figure := Figure((width(), depth + room + 0.03)))
        if entries:
            add_legend(figure, entries, loc="lower center", ncols=abreast)
        for i, top in tops.items():
            panels.append(place(figure, label + i % columns * cell + left, top, across, height))
            panels[-1].set(title=titles[i], xlabel=x, ylabel="" if i % columns else y)
    return figures, panels


def place(figure: Figure, left: float, top: float, span: float, height: float) -> Axes:
    """Axes at so many inches from the figure's top left corner."""
    across, down = figure.get_size_inches()
    return figure.add_axes((left / across, 1 - (top + height) / down, span / across, height / down))


def _margin_needed(axes: Axes) -> float:
    """The inches of its y title and its longest tick label."""
    low, high = sorted(axes.get_ylim())
    ticks = [tick for tick in axes.yaxis.get_majorticklocs() if low <= tick <= high]
    longest = max(axes.yaxis.get_major_formatter().format_ticks(ticks), key=len, default="")
    points = _points_of(rcParams["ytick.labelsize"])
    gaps = sum(rcParams[key] for key in ("axes.labelpad", "ytick.major.pad", "ytick.major.size"))
    title = 1.25 * float(axes.yaxis.label.get_fontsize())
    return float(SLACK * breadth(longest, points) + (gaps + title) / 72)


def _make_room_for_ticks(figure: Figure) -> None:
    """Narrows all the panels alike, if a long tick label would push a title off the sheet."""
    lacks = (
        _margin_needed(axes) / figure.get_figwidth() - axes.get_position().x0
        for axes in figure.axes
        if axes.get_ylabel()
    )
    if (lack := max(lacks, default=0)) > 0:
        for axes in figure.axes:
            left, bottom, span, height = axes.get_position().bounds
            shift = min(lack, span / 2)
            axes.set_position((left + shift, bottom, span - shift, height))


def finish_all(
    figures: Sequence[Figure], name: str, *caption: str, data: str = ""
) -> Iterator[Picture]:
    for i, figure in enumerate(figures):
        own = f"{name}-{i + 1}" if i else name
        _make_room_for_ticks(figure)
        yield finish(figure, own, "Continued." if i else "", *caption, data="" if i else data)


def finish(figure: Figure, name: str, *caption: str, data: str = "") -> Picture:
    """The files hold no date, so that the same results give the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    try:
        figure.savefig(png, format="png", pil_kwargs={"compress_level": 4})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    except ValueError as error:  # with a style, such as a label that text.parse_math cannot parse
        raise BadInput(f"cannot draw {name}: {error}") from None
    return Picture(
        re.sub(r"[^a-z0-9_-]+", "_", name.lower())[:100],
        " ".join(filter(None, caption)),
        figure.get_figwidth(),
        png.getvalue(),
        pdf.getvalue(),
        data,
    )
