"""A classifier's classes, as Python values, and the library's labels for them."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from ._tables import EVERY_TEXT, Array, as_array, cell_of

Label = float | str  # a text may spell a number, such as 07


def label_text(value: object) -> str:
    """Empty for a gap."""
    number, text = cell_of(value, EVERY_TEXT)
    return text or ("" if math.isnan(number) else repr(number).removesuffix(".0"))


def classes_among(values: Any) -> Array:
    """In scikit-learn's order."""
    found = pd.unique(as_array(values).ravel())
    found = found[[bool(label_text(value)) for value in found]]
    if any(isinstance(value, float | np.floating) and value % 1 != 0 for value in found):
        raise ValueError("Unknown label type: continuous; for such numbers, use a Regressor")
    if len(set(map(label_text, found))) < len(found):
        raise ValueError("some classes are written alike, as 1 and '1' are")
    if found.dtype == object and not any(isinstance(value, str) for value in found):
        whole = [int(v) if isinstance(v, np.integer) else v for v in found]
        found = _exact_array(whole)  # numbers or flags, from a column that may have gaps
    is_mixed = found.dtype == object and not all(isinstance(value, str) for value in found)
    return np.array(sorted(found, key=str), object) if is_mixed else np.sort(found)


def _exact_array(values: list[Any]) -> Array:
    array = np.array(values)
    return array if array.tolist() == values else np.array(values, object)


def find_label(labels: list[Label], value: object) -> int:
    """The one with its text or, failing that, the only one with its value; else −1."""
    number, text = cell_of(value, EVERY_TEXT)
    for label in text, number:
        if label in labels:
            return labels.index(label)
    alike = [i for i, label in enumerate(labels) if cell_of(label)[0] == number]
    return alike[0] if len(alike) == 1 else -1


def as_value(label: Label) -> int | float | str:
    """A leading zero marks a code, and not a number."""
    number, text = cell_of(label, EVERY_TEXT)
    if text and (math.isnan(number) or re.match(r"0\d", text)):
        return text
    if text and re.fullmatch(r"[-+]?\d+", text):
        return int(text)
    return int(number) if number.is_integer() else number


def classes_of_labels(labels: list[Label]) -> Array:
    """For a model that knows no more. They are numbers where that keeps them apart."""
    if labels == ["False", "True"]:
        return np.array([False, True])
    values = [as_value(label) for label in labels]
    has_codes = any(isinstance(v, str) and not math.isnan(cell_of(v)[0]) for v in values)
    if has_codes or len(set(values)) < len(values):
        return np.array([label_text(label) for label in labels], object)
    has_texts = any(isinstance(value, str) for value in values)
    return np.array(values, object) if has_texts else _exact_array(values)
