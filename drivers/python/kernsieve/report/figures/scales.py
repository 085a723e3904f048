"""The range, the scale and the ticks of axes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from ..errors import BadInput
from ..result_file import Array
from ..statistics import Estimate
from ..text import decibels, number
from .style import setting


def tick_labels(in_db: bool = False, is_large: bool = False) -> ticker.Formatter:
    """Six digits would not fit beside a panel, so a large axis has powers of ten."""

    def text(value: float, _: object) -> str:
        forms = [number(round(decibels(value), 9) if in_db else value, 6)]
        if is_large and not in_db and abs(value) >= 1e4:
            forms.append(np.format_float_scientific(value, 5, trim="-", exp_digits=1))
        return min((form.replace("+", "") for form in forms), key=len).replace("-", "−")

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


def _limits(name: str, found: Array, is_log: bool, in_db: bool) -> Array:
    """The style's, where it gives them. Those of a logarithmic axis are logarithms."""
    given = np.array(setting(f"limits.{name}", (None, None)), float)
    with np.errstate(all="ignore"):  # a logarithmic axis keeps its own end in place of 0 or less
        given = given / 10 if in_db else np.log10(given) if is_log else given
    limits = np.where(np.isfinite(given), given, found)
    if limits[0] >= limits[1]:
        raise BadInput(f"kernsieve.limits.{name} leaves nothing to draw; give both of its ends")
    return limits.clip(-300, 300) if is_log else limits


def scale(
    panels: Sequence[Axes],
    axis: str,
    values: Array,
    radii: Any = 0,
    *,
    may_log: bool = True,
    must_log: bool = False,
    in_db: bool = False,
    name: str = "",
) -> bool:
    """Gives all panels one range, logarithmic if the values span a decade, and says whether.
    The style may have limits for the `name`."""
    must_log |= in_db
    is_shown = np.isfinite(values) & ((values > 0) | (not must_log))
    radii = np.broadcast_to(np.nan_to_num(radii, posinf=0), values.shape)[is_shown]
    values = values[is_shown]
    if not values.size:
        return False
    may_log &= all(end is None or end > 0 for end in setting(f"limits.{name}", ()))
    is_log = must_log or (may_log and bool(0 < values.min() <= values.max() / 10))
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
    limits = _limits(name, np.array([low - pad, high + pad]), is_log, in_db)
    for axes in panels:
        line = getattr(axes, f"{axis}axis")
        inches = axes.bbox.size["xy".index(axis)] / axes.figure.dpi
        most = int(np.clip(inches / (0.33 if axis == "x" else 0.2), 3, 6))
        if is_log:
            axes.set(**{f"{axis}scale": "log", f"{axis}lim": 10**limits})
            ticks = (_decibel_ticks if in_db else _log_ticks)(limits[0], limits[1], most)
            line.set_major_locator(ticker.FixedLocator(ticks))
            line.set_minor_locator(ticker.NullLocator())
        else:
            axes.set(**{f"{axis}lim": limits})
            is_whole = bool((values == values.round()).all())
            line.set_major_locator(
                ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=is_whole, min_n_ticks=1)
            )
        line.set_major_formatter(tick_labels(in_db, abs(line.get_view_interval()).max() >= 1e5))
    return is_log


def _log_ticks(low: float, high: float, most: int) -> list[float]:
    decades = high - low
    if decades < 0.7:
        return list(ticker.MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(10**low, 10**high))
    multiples = (1, 2, 5) if 3 * decades < most else (1, 3) if 2 * decades < most else (1,)
    powers = range(math.floor(low), math.ceil(high) + 1, math.ceil(decades / most))
    return [multiple * 10.0**power for power in powers for multiple in multiples]


def _decibel_ticks(low: float, high: float, most: int) -> list[float]:
    levels = ticker.MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(10 * low, 10 * high)
    return [10 ** (min(level, 3000) / 10) for level in levels]
