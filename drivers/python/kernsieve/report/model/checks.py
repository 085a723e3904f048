"""Figures of the rows that a model had not learnt when it predicted them."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from ..figures import canvas
from ..result_file import Array
from .inspection import Inspection

LEVEL = 0.9
PARTS = 5


def _panels(model: Inspection, x: str, y: str, legend: list[canvas.Entry]) -> canvas.Sheets:
    titles = [f"Held out: {name}" for name in model.held_out]
    return canvas.grid(titles, [legend] * len(titles), x, y)


def _dots(axes: Axes, x: Array, y: Array) -> None:
    axes.plot(x, y, "o", color=canvas.COLOURS[1], ms=2.5, mew=0, alpha=0.6, rasterized=True)


def _diagonal(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], **canvas.REFERENCE)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))


def predictions(model: Inspection, output: int) -> Iterator[canvas.Picture]:
    name = model.outputs[output]
    first, truths = _panels(model, f"Predicted {name}", f"True {name}", [])
    second, residuals = _panels(model, f"Predicted {name}", "Truth − prediction", [])
    for against, residual, rows in zip(truths, residuals, model.held_out.values(), strict=True):
        truth, predicted = rows[:, 3 * output], rows[:, 3 * output + 1]
        _dots(against, predicted, truth)
        against.axline((truth[0], truth[0]), slope=1, **canvas.REFERENCE)
        _dots(residual, predicted, truth - predicted)
        residual.axhline(0, **canvas.REFERENCE)
    caption = "Held-out predictions against the truth. Perfect ones lie on the line."
    yield from canvas.finish_all(first, f"predictions-{output + 1}", caption)
    caption = "Their residuals. A curve or a funnel shows where the model errs most."
    yield from canvas.finish_all(second, f"residuals-{output + 1}", caption)


def coverage(model: Inspection, output: int) -> Iterator[canvas.Picture]:
    kinds = {
        name: rows[:, 3 * output + 1 : 3 * output + 3]
        for name, rows in model.held_out.items()
        if np.isfinite(rows[:, 3 * output + 2]).all() and len(rows) >= PARTS
    }
    if not kinds:
        return
    legend = [(name, canvas.look(i)) for i, name in enumerate(kinds)]
    titles = [f"{model.outputs[output]}, at each level", f"{LEVEL:.0%} intervals, by prediction"]
    figures, (by_level, by_part) = canvas.grid(titles, [legend] * 2, "Level", "Share held")
    levels = np.linspace(0.05, 0.95, 19)
    for (_, look), rows in zip(legend, kinds.values(), strict=True):
        needed = rows[np.argsort(rows[:, 0], kind="stable"), 1]
        by_level.plot(levels, [(needed <= level).mean() for level in levels], **look)
        shares = [(part <= LEVEL).mean() for part in np.array_split(needed, PARTS)]
        by_part.plot(range(1, PARTS + 1), shares, **look)
    _diagonal(by_level)
    by_part.axhline(LEVEL, **canvas.REFERENCE)
    by_part.set(xlabel="Fifth of the predictions, from the least", xticks=range(1, PARTS + 1))
    by_part.set_ylim(min(0.5, by_part.get_ylim()[0]), 1.02)
    yield from canvas.finish_all(
        figures,
        f"coverage-{output + 1}",
        "The share of held-out rows that the intervals hold. These rows also calibrated them.",
    )


def _roc(is_true: Array, probabilities: Array) -> tuple[Array, Array]:
    order = np.argsort(-probabilities)
    ends = np.append(np.diff(probabilities[order]) != 0, True)  # ties are one step
    false, true = (np.append(0, np.cumsum(side[order])[ends]) for side in (~is_true, is_true))
    return false / false[-1], true / true[-1]


def classes(model: Inspection) -> Iterator[canvas.Picture]:
    legend = [(model.classes[k], canvas.look(i)) for i, k in enumerate(model.responses)]
    first, rocs = _panels(model, "False positive rate", "True positive rate", legend)
    second, curves = _panels(model, "Predicted probability", "Observed share", legend)
    for roc, curve, rows in zip(rocs, curves, model.held_out.values(), strict=True):
        for k, (_, look) in zip(model.responses, legend, strict=True):
            is_true, probabilities = rows[:, 0] == k, rows[:, 1 + k]
            if is_true.any() and not is_true.all():
                roc.plot(*_roc(is_true, probabilities), markevery=[], **look)
            bins = np.array_split(np.argsort(probabilities), np.clip(len(rows) // 30, 1, 10))
            means = [(probabilities[part].mean(), is_true[part].mean()) for part in bins]
            curve.plot(*zip(*means, strict=True), **look)
        _diagonal(roc)
        _diagonal(curve)
    caption = "ROC curves of each class against the others. Chance lies on the line."
    yield from canvas.finish_all(first, "roc", caption)
    caption = (
        "Calibration curves, in bins of equally many rows. True probabilities lie on the line."
    )
    yield from canvas.finish_all(second, "calibration", caption)
