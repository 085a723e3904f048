"""How the predictions depend on the inputs."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from ..figures import canvas
from ..result_file import Array
from ..tables import Column, Table
from ..text import number
from .inspection import Inspection, numbers, shortened

DAY = 86400
LEAST_EFFECT = 0.002  # of the variance, for an input to be drawn


def _share(value: float) -> str:
    return "-" if math.isnan(value) else f"{max(value, 0):.1%}"


def _sobol(model: Inspection, each: dict[str, Any], key: str) -> float:
    """Classes count by their variance, and outputs alike."""
    weights = model.variances if model.classes else model.variances > 0
    return float(np.average(numbers(each[key]), weights=weights)) if weights.any() else math.nan


def table(model: Inspection) -> Table:
    def row(each: dict[str, Any]) -> dict[str, Any]:
        importance, length, span = numbers(
            [each["importance"], each["length_scale"], each["range"]]
        )
        return {
            "input": each["name"],
            "importance": float(importance),
            "length_scale": float(length / (DAY if each["type"] == "time" else 1)),
            "in_ranges": float(length / span) if span > 0 else math.nan,
            "sobol_first": _sobol(model, each, "sobol_first"),
            "sobol_total": _sobol(model, each, "sobol_total"),
        }

    source = "the training rows" if model.facts["sample_rows"] else "its range"
    return Table(
        "inputs",
        f"The main inputs, of {model.facts['inputs']}. An importance is a share of the change in "
        "the predictions when one input is shuffled. A length scale, in the input's units or in "
        "days, is how far the model carries what a row tells. A first-order Sobol index is the "
        "share of the variance that the input explains alone, and the total adds its interactions. "
        "For these, "
        f"each input is drawn by itself from {source}; they are good to about 2%.",
        [
            Column("input", "Input"),
            Column("importance", "Importance", _share),
            Column("length_scale", "Length scale", lambda value: number(value, 3)),
            Column("in_ranges", "Over the range", lambda value: number(value, 2)),
            Column("sobol_first", "Sobol, first order", _share),
            Column("sobol_total", "Sobol, total", _share),
        ],
        [row(each) for each in model.inputs],
    )


def _places(axis: Axis, values: Any, is_time: bool) -> Array:
    if not is_time:
        axis.set_major_formatter(canvas.tick_labels())
        return numbers(values)
    locator = dates.AutoDateLocator(minticks=2, maxticks=6)  # type: ignore[no-untyped-call]
    axis.set_major_locator(locator)
    axis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    return numbers(values) / DAY


def curves(model: Inspection, responses: list[int]) -> Iterator[canvas.Picture]:
    shown = [
        each
        for each in model.inputs
        if np.nanmax([*numbers(each["sobol_total"])[responses], 0]) >= LEAST_EFFECT
    ] or model.inputs[:1]
    legend = [(model.label(k), canvas.look(i) | {"marker": ""}) for i, k in enumerate(responses)]
    figures, panels = canvas.grid(
        [shortened(each["name"], 40) for each in shown],
        [legend if len(legend) > 1 else []] * len(shown),
        "",
        "Probability" if len(legend) > 1 else legend[0][0],
    )
    effects = [numbers(each["effect"]).reshape(-1, len(model.variances)) for each in shown]
    for axes, each, effect in zip(panels, shown, effects, strict=True):
        points: dict[str, Any]
        if each["type"] == "category":
            x, points = np.arange(len(effect)), {"marker": "o", "linestyle": ""}
            names = [shortened(level, 9) for level in each["levels"]]
            axes.set_xticks(x, names, rotation=35 if len(x) > 4 else 0)
            axes.set_xlim(-0.5, len(x) - 0.5)
        else:
            x, points = _places(axes.xaxis, each["values"], each["type"] == "time"), {}
        for k, (_, look) in zip(responses, legend, strict=True):
            line: dict[str, Any] = look | points
            axes.plot(x, effect[:, k], **line)
    canvas.scale(panels, "y", np.vstack(effects)[:, responses].ravel(), may_log=False)
    yield from canvas.finish_all(
        figures,
        f"effects-{responses[0] + 1}",
        "The mean prediction when one input is set, and the others vary as in the table.",
    )


def surface(model: Inspection, response: int) -> Iterator[canvas.Picture]:
    if not (found := model.facts.get("map")):
        return
    layers = {model.label(response): found["values"], "Its deviation": found["deviations"]}
    types = {each["name"]: each["type"] for each in model.inputs}
    abreast = int(canvas.width() / 3)
    cell, count = canvas.width() / abreast, 1 + bool(found["deviations"])
    figure = Figure((canvas.width(), 2.9 * math.ceil(count / abreast)))
    for i, (title, values) in enumerate(list(layers.items())[:count]):
        left, top = i % abreast * cell + 0.65, i // abreast * 2.9 + 0.25
        axes = canvas.place(figure, left, top, cell - 1.45, 2.15)
        x, y = (
            _places(axis, found[key], types[found[f"{key}_name"]] == "time")
            for key, axis in (("x", axes.xaxis), ("y", axes.yaxis))
        )
        grid = numbers(values).reshape(len(y), len(x), -1)[..., response]
        axes.grid(False)
        mesh = axes.pcolormesh(x, y, grid, cmap="magma" if i else "viridis", rasterized=True)
        axes.set(title=title, xlabel=shortened(found["x_name"]), ylabel=shortened(found["y_name"]))
        figure.colorbar(mesh, canvas.place(figure, left + cell - 1.37, top, 0.1, 2.15))
    rest = " The other inputs are at their medians." if model.facts["inputs"] > 2 else ""
    doubt = ", and the deviation of that prediction without the noise" if count > 1 else ""
    yield canvas.finish(figure, f"map-{response + 1}", f"The model over two inputs{doubt}.{rest}")
