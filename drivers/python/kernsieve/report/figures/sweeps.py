"""Final values against each swept parameter."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from .. import labels
from ..labels import Words
from ..summary import Summary
from . import panels, scales
from .chart import Chart, Line, Panel, level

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

    learners = labels.group((words[i] for i in values), lambda label: label[0])
    followers = {part[0][0]: _followers(part, key) for part in learners}

    def rest(config: int) -> Words:
        others = ((labels.key(word), word) for word in words[config])
        tied = followers[words[config][0]]
        return tuple(f"{k}=varying" if k in tied else word for k, word in others if k != key)

    series = labels.group(values, rest)
    if any(len(summary.units(part)) > 1 for part in series):
        return None  # its errors are in different units, and the table across problems has them
    finals = np.nan_to_num(summary.finals[summary.metric].mean, nan=np.inf).tolist()
    kept = sorted(sorted(series, key=lambda part: min(finals[i] for i in part))[:MOST_SERIES])
    values = {i: values[i] for part in kept for i in part}
    return Sweep(key, values, kept, [rest(part[0]) for part in kept], len(series))


def _positions(sweep: Sweep) -> tuple[dict[str, float], bool]:
    """In order. If a value is a word, such as auto or none, all are set out evenly."""
    texts = list(dict.fromkeys(sweep.values.values()))
    numbers = np.array([_as_number(text) for text in texts])
    order = np.argsort(numbers, kind="stable")
    texts, numbers = [texts[i] for i in order], numbers[order]
    # A scale that reaches 0 cannot be logarithmic, and a linear one would pile up the rest.
    is_even = bool(
        np.isnan(numbers).any()
        or (numbers[0] == 0 and len(texts) > 2 and numbers[-1] > 50 * numbers[1])
    )
    return dict(zip(texts, range(len(texts)) if is_even else numbers, strict=True)), is_even


def _scale_x(grid: Sequence[Axes], sweep: Sweep) -> None:
    positions, is_even = _positions(sweep)
    texts, places = list(positions), np.array(list(positions.values()), float)
    is_log = scales.scale(grid, "x", places, may_log=not is_even, name="" if is_even else sweep.key)
    gaps = np.diff(np.log(places) if is_log else places)
    if is_even or (len(texts) <= MOST_TICKS and gaps.min() > gaps.sum() / 9):
        stride = math.ceil(len(texts) / (2 * MOST_TICKS))
        shown = [text if len(text) <= 20 else f"…{text[-19:]}" for text in texts[::stride]]
        for axes in grid:
            limits = (-0.4, len(texts) - 0.6) if is_even else axes.get_xlim()
            axes.set_xticks(places[::stride], shown)
            axes.set_xlim(limits)
            if max(map(len, shown)) * len(shown) > 17 * axes.bbox.width / axes.figure.dpi:
                axes.tick_params("x", labelsize="x-small", labelrotation=12, pad=0)


def _levels(summary: Summary, sweep: Sweep, panel: panels.Hand) -> list[int]:
    """The few configurations on the panel's problem that lack the parameter."""
    words = summary.results.words
    problems = {labels.problem(sweep.words[i]) for i in panel.members}
    others = [
        i
        for i in summary.configs
        if {labels.problem(words[i])} == problems and labels.value(words[i], sweep.key) is None
    ]
    return others if len(others) <= MOST_LEVELS else []


def chart(summary: Summary, sweep: Sweep, metric: str, may_divide: bool = True) -> Chart:
    finals, words = summary.finals[metric], summary.results.words
    places, _ = _positions(sweep)
    is_ordered = not all(math.isnan(_as_number(text)) for text in places)

    def units(series: int) -> frozenset[tuple[str, ...]]:
        return summary.units(sweep.series[series])

    drawn = []
    for hand in panels.deal(range(len(sweep.series)), sweep.words, units, may_divide):
        lines = []
        for index, (member, name) in enumerate(zip(hand.members, hand.names, strict=True)):
            configs = sorted(sweep.series[member], key=lambda i: places[sweep.values[i]])
            x = np.array([places[sweep.values[i]] for i in configs], float)
            if not is_ordered:  # side by side, with no line to suggest an order
                x += 0.07 * (index - (len(hand.members) - 1) / 2)
            look = {} if is_ordered else {"linestyle": ""}
            lines.append(Line(name, "points", x, finals[configs], configs, look))
        lines += [
            level(" ".join(labels.learner(words[i])), finals.mean[i], finals.radius[i], configs=[i])
            for i in _levels(summary, sweep, hand)
        ]
        drawn.append(Panel(hand.title, lines, sweep.key, units(hand.members[0])))
    caption = (
        f"{summary.score_name(metric)} against {sweep.key}.",
        summary.spread("any bars"),
        panels.left_out(len(sweep.series), sweep.series_count, "series"),
    )
    name = f"sweep-{sweep.key}-{metric}"
    return Chart(summary, name, metric, drawn, caption, lambda grid, _: _scale_x(grid, sweep))


def sweeps(summary: Summary) -> dict[str, Sweep]:
    words = summary.results.words
    keys = dict.fromkeys(labels.key(word) for i in summary.configs for word in words[i][1:])
    return {key: sweep for key in keys if (sweep := _sweep(summary, key))}


def charts(summary: Summary) -> Iterator[Chart]:
    for sweep in sweeps(summary).values():
        if np.isfinite(summary.finals[summary.metric].mean[list(sweep.values)]).any():
            yield chart(summary, sweep, summary.metric)
        if summary.metric != "support_vectors" and summary.has("support_vectors"):
            sizes = summary.finals["support_vectors"].mean
            parts = (sizes[part][np.isfinite(sizes[part])] for part in sweep.series)
            # A parameter that is the size would be drawn against itself.
            is_size = all(sizes[i] == _as_number(text) for i, text in sweep.values.items())
            if not is_size and sweep.key != "features" and any(len(set(p)) > 1 for p in parts):
                yield chart(summary, sweep, "support_vectors")
