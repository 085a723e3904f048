"""Warnings about the missing cells and unknown categories of new rows."""

import warnings
from typing import Any

import numpy as np

from . import _core
from ._tables import Table, Texts

# The words that pandas' readers turn into gaps.
PANDAS_GAPS = {"None", "NA", "N/A", "n/a", "NULL", "null", "nan", "NaN", "<NA>", "#N/A"}
GAPS = (
    2  # the last flag of an answer is 0 if every cell is a number, else 1, or this if any is a gap
)


class ExtrapolationWarning(UserWarning):
    """Some rows are unlike those that the model learnt."""


def _with_level(table: Table, column: int, level: str) -> Table:
    texts = dict(table.texts)
    pool, starts = texts.get(column) or Texts(b"", np.full(len(table.numbers), -1))
    is_gap = (starts < 0) & np.isnan(table.numbers[:, column])
    texts[column] = Texts(pool + b"\0" + level.encode(), np.where(is_gap, len(pool) + 1, starts))

    return table._replace(texts=tuple(sorted(texts.items())))


def _level_taken_for_gap(model: _core.Model, about: Any, name: str) -> str | None:
    levels = model.levels(about["input_names"].index(name)) if name in about["input_names"] else []
    alike = PANDAS_GAPS.intersection(levels)
    return alike.pop() if len(alike) == 1 else None


def may_have_gaps(about: Any, contents: int) -> bool:
    """Outside categories, a text is a gap only if it is a usual marker or the model's own."""
    return contents == GAPS or any(text.startswith("missing_value") for text in about["settings"])


def check_gaps(
    model: _core.Model,
    about: Any,
    table: Table,
    expects_none: bool = False,
    is_pandas: bool = False,
) -> Table:
    """Returns the table, with any category put back that pandas has read as a gap. Unless it
    `expects_none` in columns that had none, only unknown categories get a warning."""
    if not (about["has_categories"] or expects_none):
        return table
    gaps, unknown = np.frombuffer(model.gaps(table), np.uintp).reshape(2, -1)
    if not gaps.any():
        return table
    names = about["column_names"] or [str(column + 1) for column in range(about["columns"])]
    if unknown.any():
        listed = ", ".join(names[column] for column in np.flatnonzero(unknown))
        warnings.warn(f"unknown categories count as gaps, in the columns {listed}", stacklevel=4)
    is_new = (gaps > unknown) & ~np.array(model.describe()["had_gaps"]) & expects_none
    is_new[about["target_columns"]] = False  # such rows of a series ask for a forecast
    parts = []
    for name in (names[column] for column in np.flatnonzero(is_new)):
        level = _level_taken_for_gap(model, about, name) if is_pandas else None
        if level and table.names and name in table.names:
            table = _with_level(table, table.names.index(name), level)
            parts.append(f"{name} (taken as '{level}', which pandas reads as a gap)")
        else:
            parts.append(name)
    if parts:
        message = f"missing cells in columns where the model has learnt no gaps: {', '.join(parts)}"
        warnings.warn(message, ExtrapolationWarning, stacklevel=4)
    return table
