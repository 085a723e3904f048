"""The page."""

from pathlib import Path

from .. import page
from ..figures import canvas
from ..options import WIDTHS
from ..tables import Column, Table
from ..text import counted, number, one_line
from . import checks, effects
from .inspection import Inspection

MOST_OUTPUTS = 3


def _errors(model: Inspection) -> page.Item:
    if not model.errors:
        return "No rows were held out. To get an error, fit with auto, train or validation."
    return Table(
        "errors",
        f"The {'error rate' if model.classes else 'RMSE'} on rows that the model had not learnt. "
        "The baseline is the mean, the largest class, or the last value of a series. A stream's "
        "is the best of those and a linear NLMS.",
        [
            Column("name", "Held out"),
            Column("question", "It is the error"),
            Column("rows", "Rows", "{:,.0f}".format),
            Column("error", "Error", number),
            Column("baseline", "Baseline", number),
        ],
        [
            {key: float("nan") if own is None else own for key, own in e.items()}
            for e in model.errors
        ],
    )


def _sections(model: Inspection) -> dict[str, list[page.Item]]:
    choice, drawn = model.facts["choice"], model.responses[:MOST_OUTPUTS]
    outputs = [] if model.classes or not model.held_out else drawn
    groups = [model.responses] if model.classes else [[k] for k in drawn]
    every = len(model.classes or model.outputs)
    is_cut = every > max(2, len(model.responses if model.classes else drawn))
    sections: dict[str, list[page.Item]] = {
        "Summary": [
            *([f"It chose {one_line(choice)}."] if choice else []),
            _errors(model),
            *([f"Only the first of the {every} outputs or classes are drawn."] if is_cut else []),
        ],
        "Held-out predictions": [item for k in outputs for item in checks.predictions(model, k)],
        "Coverage": [item for k in outputs for item in checks.coverage(model, k)],
        "Classes": [*checks.classes(model)] if model.classes and model.held_out else [],
        "Inputs": [effects.table(model)],
        "Effects": [item for group in groups for item in effects.curves(model, group)],
        "Map": [item for k in drawn for item in effects.surface(model, k)],
    }
    return {heading: items for heading, items in sections.items() if items}


def write(text: bytes, output: Path, width: str = "page") -> Path:
    """From the model's JSON. Returns the page."""
    model = Inspection(text)
    with canvas.style(WIDTHS[width]):
        sections = _sections(model)
    more = ", …" if len(model.outputs) > MOST_OUTPUTS else ""
    title = f"A model of {', '.join(model.outputs[:MOST_OUTPUTS])}{more}"
    inputs = counted(model.facts["inputs"], "input")
    rows = counted(int(model.facts["training_rows"]), "row")
    scope = f"The learner {one_line(model.facts['learner'])}, on {inputs} and {rows}"
    return page.write(output, title, scope, [], sections, WIDTHS[width])
