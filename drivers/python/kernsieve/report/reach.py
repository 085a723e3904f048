"""How soon each configuration's mean error comes down to a level."""

import numpy as np

from .metrics import in_sentence, is_error, title
from .overview import rows_of
from .summary import Summary
from .tables import Column, Table
from .text import in_decibels, number

MOST_ROWS = 500


def _levels(summary: Summary, given: float | None) -> dict[int, float]:
    """Twice the best score, but at most halfway, in decibels, to the baseline's."""
    scores = summary.finals[summary.metric].mean
    baseline = summary.baselines.get(summary.metric, np.full_like(scores, np.inf))
    levels: dict[int, float] = {}
    for part in summary.by_problem():
        best, idle = (float(np.fmin.reduce(values[part])) for values in (scores, baseline))
        usual = float(np.fmin(2 * best, max(best, (best * idle) ** 0.5)))
        levels |= dict.fromkeys(part, usual if given is None else given)
    return levels


def _arrival(summary: Summary, config: int, level: float) -> tuple[float, float]:
    """The step and the seconds; NaN if it never gets there. A mere dip is no arrival."""
    steps, curve = summary.curve(summary.metric, config)
    onward = np.cumsum((curve.mean - level)[::-1])[::-1]
    reached = np.flatnonzero((curve.mean <= level) & (onward <= 0))
    if not len(reached):
        return np.nan, np.nan
    _, seconds = summary.curve(summary.costs["train_seconds"], config)
    return int(steps[reached[0]]), float(seconds.mean[reached[0]])


def table(summary: Summary, given: float | None) -> Table | None:
    configs = summary.best(summary.configs, MOST_ROWS)
    if not is_error(summary.metric) or summary.results.planned[configs].max() == 1:
        return None
    levels, in_db = _levels(summary, given), summary.in_db(summary.metric)
    arrivals = {i: _arrival(summary, i, levels[i]) for i in configs}
    values = {
        "level": levels,
        "steps": {i: steps for i, (steps, _) in arrivals.items()},
        "seconds": {i: seconds for i, (_, seconds) in arrivals.items()},
    }
    cost = summary.costs["train_seconds"]
    columns = [
        Column("config", "#", str),
        Column("label", "Configuration"),
        Column("level", "Level (dB)" if in_db else "Level", in_decibels if in_db else number),
        Column("steps", "Steps", lambda x: "never" if x != x else str(x)),
        Column("seconds", title(cost) * summary.has(cost), lambda x: number(x, 3)),
    ]
    caption = f"Where the mean {in_sentence(summary.metric)} comes down to the level to stay."
    if given is None:
        caption += " That is twice the best score, or less if a baseline comes close."
    if len(configs) < len(summary.configs):
        caption += f" These are the {MOST_ROWS} that end lowest."
    return Table("reach", caption, columns, rows_of(summary, values, configs))
