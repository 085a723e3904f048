"""Final values against each swept parameter."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from .. import labels
from ..labels import Words
from ..result_file import Array
from ..summary import Summary
from . import canvas, panels

MOST_SERIES = 42
MOST_LEVELS = 3
MOST_TICKS = 7


@dataclass(frozen=True)
class Sweep:
    """A series is the configurations that differ only in the parameter."""

    key: str
    values: dict[int, str]
    series: list[list[int]]
    words: list[Words]
    series_count: int


def _as_number(text: str) -> float:
    try:
        return float(text) if math.isfinite(float(text)) else math.nan
    except ValueError:
        return math.nan


def _followers(configs: list[Words], key: str) -> set[str]:
    """The other parameters that move in step with this one, as delta does with epsilon."""
    settings = [{labels.key(word): word for word in words} for words in configs]

    def count(*keys: str) -> int:
        return len({tuple(map(setting.get, keys)) for setting in settings})

    return {k for k in settings[0] if k != key and 1 < count(key) == count(k) == count(key, k)}


def _sweep(summary: Summary, key: str) -> Sweep | None:
    words = summary.results.words
    values = {i: text for i in summary.configs if (text := labels.value(words[i], key))}
    if len(set(values.values())) < 2 or key in ("problem", "source"):
        return None

    learners = panels.group((words[i] for i in values), lambda label: label[0])
    followers = {part[0][0]: _followers(part, key) for part in learners}

    def rest(config: int) -> Words:
        others = ((labels.key(word), word) for word in words[config])
        tied = followers[words[config][0]]
        return tuple(f"{k}=varying" if k in tied else word for k, word in others if k != key)

    series = panels.group(values, rest)
    if any(len(summary.units(part)) > 1 for part in series):
        return None  # its errors are in different units, and the table across problems has them
    finals = np.nan_to_num(summary.finals[summary.metric].mean, nan=np.inf).tolist()
    kept = sorted(sorted(series, key=lambda part: min(finals[i] for i in part))[:MOST_SERIES])
    values = {i: values[i] for part in kept for i in part}
    return Sweep(key, values, kept, [rest(part[0]) for part in kept], len(series))


def _positions(grid: list[Axes], texts: list[str]) -> tuple[dict[str, float], bool]:
    """Sets the x axis. If a value is a word, such as auto or none, all are set out evenly."""
    numbers = np.array([_as_number(text) for text in texts])
    order = np.argsort(numbers, kind="stable")
    texts, numbers = [texts[i] for i in order], numbers[order]
    is_numeric = not np.isnan(numbers).any()
    # A scale that reaches 0 cannot be logarithmic, and a linear one would pile up the rest.
    is_even = not is_numeric or (
        numbers[0] == 0 and len(texts) > 2 and numbers[-1] > 50 * numbers[1]
    )
    places = np.arange(len(texts), dtype=float) if is_even else numbers
    is_log = canvas.scale(grid, "x", places, may_log=not is_even)
    gaps = np.diff(np.log(places) if is_log else places)
    if is_even or (len(texts) <= MOST_TICKS and gaps.min() > gaps.sum() / 9):
        stride = math.ceil(len(texts) / (2 * MOST_TICKS))
        shown = [text if len(text) <= 20 else f"…{text[-19:]}" for text in texts[::stride]]
        is_crowded = max(map(len, shown)) * len(shown) > 44
        for axes in grid:
            axes.set_xticks(places[::stride], shown)
            if is_crowded:
                axes.tick_params("x", labelsize=6, labelrotation=12, pad=0)
            if is_even:
                axes.set_xlim(-0.4, len(texts) - 0.6)
    return dict(zip(texts, places, strict=True)), not np.isnan(numbers).all()


def _levels(summary: Summary, sweep: Sweep, panel: panels.Panel) -> list[int]:
    """The few configurations on the panel's problem that lack the parameter."""
    words = summary.results.words
    problems = {labels.problem(sweep.words[i]) for i in panel.members}
    others = [
        i
        for i in summary.configs
        if {labels.problem(words[i])} == problems and labels.value(words[i], sweep.key) is None
    ]
    return others if len(others) <= MOST_LEVELS else []


def _figure(summary: Summary, sweep: Sweep, metric: str) -> Iterator[canvas.Picture]:
    finals = summary.finals[metric]
    dealt = panels.deal(
        range(len(sweep.series)), sweep.words, lambda i: summary.units(sweep.series[i])
    )
    levels = [_levels(summary, sweep, panel) for panel in dealt]
    flat = [{**canvas.look(i), "color": canvas.GREY, "marker": ""} for i in range(MOST_LEVELS)]
    legends = [
        [
            (name + summary.losses(sweep.series[member]), canvas.look(index))
            for index, (member, name) in enumerate(zip(panel.members, panel.names, strict=True))
        ]
        + [
            (" ".join(labels.learner(summary.results.words[i])) + summary.losses([i]), look)
            for i, look in zip(others, flat, strict=False)
        ]
        for panel, others in zip(dealt, levels, strict=True)
    ]
    figures, grid = canvas.grid(
        [panel.title for panel in dealt], legends, sweep.key, summary.title(metric)
    )
    places, is_ordered = _positions(grid, list(dict.fromkeys(sweep.values.values())))
    contents = [
        [finals[others], *(finals[sweep.series[member]] for member in panel.members)]
        for panel, others in zip(dealt, levels, strict=True)
    ]
    units = [summary.units(sweep.series[panel.members[0]]) for panel in dealt]
    canvas.scale_heights(grid, contents, units, in_db=summary.in_db(metric))

    for axes, panel, others in zip(grid, dealt, levels, strict=True):
        for index, member in enumerate(panel.members):
            configs = sorted(sweep.series[member], key=lambda i: places[sweep.values[i]])
            x: Array = np.array([places[sweep.values[i]] for i in configs])
            look = canvas.look(index)
            if not is_ordered:  # side by side, with no line to suggest an order
                x, look = (
                    x + 0.07 * (index - (len(panel.members) - 1) / 2),
                    {**look, "linestyle": ""},
                )
            canvas.bars(axes, x, finals[configs], **look, elinewidth=0.8)
        for config, look in zip(others, flat, strict=False):
            if np.isfinite(finals.mean[config]):
                axes.axhline(finals.mean[config], **look)
            if np.isfinite(finals.radius[config]):
                low, high = map(float, canvas.ends(axes, finals[config]))
                axes.axhspan(low, high, color=canvas.GREY, alpha=0.15, lw=0)
    yield from canvas.finish_all(
        figures,
        f"sweep-{sweep.key}-{metric}",
        f"{summary.score_name(metric)} against {sweep.key}.",
        summary.spread("bars"),
        panels.left_out(len(sweep.series), sweep.series_count, "series"),
    )


def draw(summary: Summary) -> Iterator[canvas.Picture]:
    words = summary.results.words
    keys = dict.fromkeys(labels.key(word) for i in summary.configs for word in words[i][1:])
    for sweep in filter(None, (_sweep(summary, key) for key in keys)):
        if np.isfinite(summary.finals[summary.metric].mean[list(sweep.values)]).any():
            yield from _figure(summary, sweep, summary.metric)
        if summary.metric != "support_vectors" and summary.has("support_vectors"):
            sizes = summary.finals["support_vectors"].mean
            parts = (sizes[part][np.isfinite(sizes[part])] for part in sweep.series)
            if sweep.key != "features" and any(len(set(part)) > 1 for part in parts):
                yield from _figure(summary, sweep, "support_vectors")
