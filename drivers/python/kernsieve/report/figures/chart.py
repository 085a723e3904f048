"""A figure of lines as data, from which come its panels, its legend and its CSV alike."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from statistics import median_low
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from ..errors import BadInput
from ..labels import Words, group
from ..metrics import COSTS
from ..result_file import Array
from ..statistics import Estimate
from ..summary import Summary
from ..tables import as_csv
from . import canvas, scales, style

MOST_SHADED = 3  # more bands than these run together, and bury the curves
MOST_POINTS = 2000
FAR = 2  # times the highest point
COLUMNS = ("panel", "line", "configuration", "x", "mean", "low", "high")

Looks = dict[str, tuple[int, int, int]]  # the arguments of style.look


@dataclass(frozen=True)
class Line:
    """A curve has a band, points have bars, a level spans the panel, and a plain line is bare."""

    name: str  # in the legend. A name has one look
    kind: Literal["curve", "points", "level", "plain"]
    x: Array
    y: Estimate
    configs: Sequence[int] = ()  # one for the line, or one for each point
    look: dict[str, Any] = field(default_factory=dict)  # overrides the name's; a colour, wholly


@dataclass
class Panel:
    title: str
    lines: list[Line]
    x_title: str
    units: Hashable
    ceiling: float = np.inf  # what lies above it runs off the panel

    @property
    def framed(self) -> list[Line]:
        """The lines that set the range. A level of reference far above the data does not."""
        data = np.hstack([[0], *(line.y.mean for line in self.lines if len(line.configs))])
        top = min(self.ceiling, FAR * data[data <= self.ceiling].max() or np.inf)
        return [
            line
            for line in self.lines
            if line.kind != "level" or len(line.configs) or line.y.mean[0] <= top
        ]


def looks_of(learners: Sequence[Words]) -> Looks:
    """For each learner's name, bare and with each of its settings, in the study's order. Settings
    share a marker, and differ in their dashes. They get colours of their own only while there are
    enough for all, or where dashes could not tell them apart."""
    kinds = group(dict.fromkeys(learners), lambda words: words[0])
    has_enough = len(kinds) == 1 or sum(map(len, kinds)) <= len(style.COLOURS)
    looks: Looks = {}
    spare = count(len(kinds))
    for index, settings in enumerate(kinds):
        looks[settings[0][0]] = index, 0, index
        for turn, words in enumerate(settings):
            is_own = turn > 0 and (has_enough or len(settings) > len(style.DASHES))
            looks[" ".join(words)] = (next(spare), 0, index) if is_own else (index, turn, index)
    return looks


def _thinned(line: Line) -> tuple[Array, Estimate]:
    """Keeps the extremes of each stretch of a very long curve, so that no spike is lost."""
    if len(line.x) <= MOST_POINTS:
        return line.x, line.y
    kept = {0, len(line.x) - 1}
    for stretch in np.array_split(np.arange(len(line.x)), MOST_POINTS // 2):
        kept |= {stretch[pick(line.y.mean[stretch])] for pick in (np.argmin, np.argmax)}
    return line.x[sorted(kept)], line.y[sorted(kept)]


def _bars(axes: Axes, x: Array, y: Estimate, colour: Any) -> None:
    if style.setting("bands") != "none":
        axes.vlines(x, *scales.ends(axes, y), color=colour, lw=0.7, zorder=1.8)


def _curve(axes: Axes, line: Line, look: dict[str, Any], phase: float, is_shaded: bool) -> None:
    """Markers are staggered by the phase, so that curves that coincide still show each."""
    x, y = _thinned(line)
    along = np.log(x) if axes.get_xscale() == "log" else x
    targets = along[0] + (along[-1] - along[0]) * (np.arange(5) + phase) / 5
    marked = np.unique(abs(along[:, None] - targets).argmin(axis=0))
    axes.plot(x, y.mean, **look, markevery=marked.tolist())
    if is_shaded and len(x) > 1:
        axes.fill_between(x, *scales.ends(axes, y), color=look["color"], alpha=0.13, lw=0)
    else:
        _bars(axes, x[marked], y[marked], look["color"])


@dataclass
class Chart:
    summary: Summary
    name: str
    metric: str
    panels: list[Panel]
    caption: Sequence[str]
    scale_x: Callable[[Sequence[Axes], Sequence[Panel]], object]
    must_log: bool = False
    remarks: dict[str, str] = field(default_factory=dict)  # after names in the legend
    is_scatter: bool = False  # no dashes tell its names apart, so colours must

    @cached_property
    def _looks(self) -> dict[str, dict[str, Any]]:
        """In the study's order. A name that is no learner's takes a look that is left."""
        lines = [line for panel in self.panels for line in panel.lines]
        places = looks_of(self.summary.results.learners)
        names = dict.fromkeys(line.name for line in lines if "color" not in line.look)
        taken = {places[name][0] for name in names if name in places}
        free = (i for i in count() if i not in taken)
        looks = {name: style.look(*place) for name, place in places.items() if name in names}
        looks |= {name: style.look(next(free)) for name in names if name not in places}
        if self.is_scatter:
            looks = style.recoloured(looks, [{line.name for line in p.lines} for p in self.panels])
        return looks | {line.name: {} for line in lines if line.name not in looks}

    def _look(self, line: Line) -> dict[str, Any]:
        look = {} if "color" in line.look else self._looks[line.name]
        return look | line.look | ({"marker": ""} if line.kind == "level" else {})

    @cached_property
    def _texts(self) -> dict[str, str]:
        configs: dict[str, set[int]] = {name: set() for name in self._looks}
        for line in (line for panel in self.panels for line in panel.lines):
            configs[line.name].update(() if "color" in line.look else line.configs)
        return {
            name: name + self.remarks.get(name, "") + self.summary.losses(sorted(own))
            for name, own in configs.items()
        }

    def _legend(self, panel: Panel) -> list[canvas.Entry]:
        """A name's first line stands for it."""
        firsts = {line.name: line for line in reversed(panel.framed)}
        return [(text, self._look(firsts[n])) for n, text in self._texts.items() if n in firsts]

    @cached_property
    def _heights(self) -> list[tuple[Array, Array]]:
        """Each panel's means and radii."""
        found = []
        for panel in self.panels:
            means = np.hstack([line.y.mean for line in panel.framed])
            radii = np.hstack([line.y.radius * (line.kind != "plain") for line in panel.framed])
            radii = radii * (style.setting("bands") != "none")
            found.append((means[means <= panel.ceiling], radii[means <= panel.ceiling]))
        return found

    @property
    def _may_log(self) -> bool:
        """Whether a cost grows linearly is seen best on a linear scale."""
        return self.metric not in COSTS or self.name.startswith("sweep")

    def _apart(self) -> list[int]:
        """The panels so high that they would flatten the others in their units."""
        if not self._may_log or style.setting(f"limits.{self.metric}"):
            return []
        tops = [np.max(means, initial=0, where=np.isfinite(means)) for means, _ in self._heights]
        pairs = list(zip(tops, (panel.units for panel in self.panels), strict=True))
        return [
            i
            for i, (top, unit) in enumerate(pairs)
            if top > 20 * median_low([t for t, u in pairs if u == unit and t > 0] or [0])
        ]

    def _draw(self, grid: Sequence[Axes]) -> None:
        apart = self._apart()
        shares = [i if i in apart else panel.units for i, panel in enumerate(self.panels)]
        for share in dict.fromkeys(shares):
            part = [i for i, own in enumerate(shares) if own == share]
            scales.scale(
                [grid[i] for i in part],
                "y",
                *(np.hstack([self._heights[i][k] for i in part]) for k in (0, 1)),
                may_log=self._may_log,
                must_log=self.must_log,
                in_db=self.summary.in_db(self.metric),
                name=self.metric,
            )
        self.scale_x(grid, self.panels)
        curves = [[line for line in panel.lines if line.kind == "curve"] for panel in self.panels]
        bands = style.setting("bands", "auto")
        is_shaded = bands == "shaded" or (bands == "auto" and max(map(len, curves)) <= MOST_SHADED)
        for axes, panel, own in zip(grid, self.panels, curves, strict=True):
            axes.set_xlabel(panel.x_title)
            phases = iter(np.arange(1, len(own) + 1) / (len(own) + 1))
            texts = dict(self._texts)  # so that a caller can make a legend elsewhere
            for line in panel.lines:
                look = self._look(line)
                if text := texts.pop(line.name, None):  # a legend would skip a first underscore
                    look["label"] = " " * text.startswith("_") + text
                if line.kind == "curve":
                    _curve(axes, line, look, next(phases), is_shaded)
                elif line.kind != "level":
                    axes.plot(line.x, line.y.mean, **look)
                elif np.isfinite(line.y.mean[0]):
                    axes.axhline(line.y.mean[0], **look)
                if line.kind == "points":
                    _bars(axes, line.x, line.y, look["color"])

    def _rows(self, grid: Sequence[Axes]) -> Iterator[tuple[object, ...]]:
        labels = self.summary.results.labels
        for axes, panel in zip(grid, self.panels, strict=True):
            for line in panel.lines:
                names = [labels[i] for i in line.configs] or [""]
                numbers = np.array([line.x, line.y.mean, *scales.ends(axes, line.y)], float)
                if self.summary.in_db(self.metric):
                    with np.errstate(all="ignore"):
                        numbers[1:] = 10 * np.log10(numbers[1:])
                for i, row in enumerate(numbers.T.tolist()):
                    yield panel.title, line.name, names[i % len(names)], *row

    def pictures(self) -> Iterator[canvas.Picture]:
        apart, in_db = self._apart(), self.summary.in_db(self.metric)
        figures, grid = canvas.grid(
            [
                panel.title + " (own\N{NO-BREAK SPACE}scale)" * (i in apart)
                for i, panel in enumerate(self.panels)
            ],
            [self._legend(panel) for panel in self.panels],
            "",
            self.summary.title(self.metric),
            list(self._texts.values()),
            is_dense=True,
        )
        self._draw(grid)
        keys = [*COLUMNS[:4], *(key + "_db" * in_db for key in COLUMNS[4:])]
        return canvas.finish_all(
            figures, self.name, *self.caption, data=as_csv(keys, self._rows(grid))
        )

    def on(self, axes: Axes) -> None:
        if len(self.panels) > 1:
            titles = ", ".join(f"'{panel.title}'" for panel in self.panels[:10])
            raise BadInput(f"one ax takes one problem; select one of {titles} with .sel(problem=…)")
        self._draw([axes])
        axes.set(title=self.panels[0].title, ylabel=self.summary.title(self.metric))
        canvas.add_legend(axes, self._legend(self.panels[0]), **canvas.INSIDE)


def level(name: str, height: float, radius: float = np.nan, **rest: Any) -> Line:
    return Line(
        name, "level", np.array([np.nan]), Estimate(*np.array([[height], [radius]])), **rest
    )


def drawn_x(panels: Sequence[Panel]) -> Array:
    lines = (line for panel in panels for line in panel.lines)
    return np.hstack([line.x[np.isfinite(line.y.mean)] for line in lines]).astype(float)
