"""Arrays and data frames as the tables that the library takes."""

import datetime
import functools
import math
import numbers
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from . import _core

Array = NDArray[Any]
Cell = float | str  # NaN is a gap
Texts = tuple[str | None, ...]


class Table(NamedTuple):
    numbers: Array  # float64 in C order, with NaN for gaps and under texts
    texts: tuple[tuple[int, Texts], ...] = ()  # of the columns that have any
    names: tuple[str, ...] | None = None
    is_categorical: bytes = b""  # a flag for each column of a frame that has such a type

    def rows(self, part: slice) -> "Table":
        texts = tuple((column, cells[part]) for column, cells in self.texts)
        return self._replace(numbers=self.numbers[part], texts=texts)


def cell_of(value: object) -> Cell:
    """What the command would read, had the value been written to a CSV file."""
    if isinstance(value, str):
        return _core.cell(value.strip())
    if isinstance(value, bool | np.bool_):
        return str(value)
    if value is None or value is pd.NA or value is pd.NaT or value is np.ma.masked:
        return math.nan
    if isinstance(value, np.timedelta64 | datetime.timedelta):
        return float(pd.Timedelta(value).total_seconds())
    if isinstance(value, numbers.Real | Decimal):
        return float(value)
    if isinstance(value, bytes):
        return cell_of(value.decode())
    if isinstance(value, np.datetime64):
        return cell_of(pd.Timestamp(value))
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, pd.Period):
        return cell_of(value.start_time)
    if isinstance(value, pd.Interval):
        return str(value)
    raise TypeError(
        "each cell of an argument must be a string, a date or a real number, "
        f"not {type(value).__name__}"
    )


def label_of(value: object) -> Cell:
    """As cell_of, but a class may be called NA."""
    cell = cell_of(value)
    return value.strip() if isinstance(value, str) and value.strip() and cell != cell else cell


def _read_column(values: Array, read: Callable[[object], Cell]) -> tuple[Array, Texts | None]:
    if values.dtype.kind in "fiu":
        return values, None
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    read_text = functools.cache(read)
    cells = [read_text(value) if isinstance(value, str) else read(value) for value in values]
    texts = tuple(cell if isinstance(cell, str) else None for cell in cells)
    plain = np.array([math.nan if isinstance(cell, str) else cell for cell in cells], float)
    return plain, texts if any(texts) else None


def _of_columns(
    columns: Iterable[Array],
    shape: tuple[int, ...],
    names: tuple[str, ...] | None,
    read: Callable[[object], Cell],
) -> Table:
    plain, all_texts = np.empty(shape), []
    for index, column in enumerate(columns):
        plain[:, index], texts = _read_column(column, read)
        if texts:
            all_texts.append((index, texts))
    return Table(plain, tuple(all_texts), names)


def _values(column: Any) -> Array:
    """pandas would turn a column of times with a zone, or of flags with gaps, into other types."""
    if hasattr(column, "to_pylist") and hasattr(column.type, "value_type"):
        return np.array(column.to_pylist(), object)  # Arrow would fill a category's gaps
    is_plain = not isinstance(column, pd.Series) or isinstance(column.dtype, np.dtype)
    return np.asarray(column) if is_plain else np.asarray(column.to_numpy(object))


def _is_categorical(column: Any) -> bool:
    """Polars' categories are always text."""
    if isinstance(column, pd.Series):
        return isinstance(column.dtype, pd.CategoricalDtype)
    return hasattr(getattr(column, "type", None), "index_type")


def _of_frame(frame: Any, read: Callable[[object], Cell]) -> Table:
    """Of pandas, Polars or Arrow."""
    if isinstance(frame, pd.DataFrame):
        labels, columns = list(frame.columns), [column for _, column in frame.items()]
    else:
        labels = list(getattr(frame, "column_names", frame.columns))
        columns = [frame[label] for label in labels]
    names = tuple(str(label).strip() for label in labels)
    table = _of_columns(map(_values, columns), (len(frame), len(names)), names, read)
    flags = bytes(map(_is_categorical, columns))
    return table._replace(is_categorical=flags) if any(flags) else table


def as_array(data: Any) -> Array:
    if sparse.issparse(data):
        return np.asarray(data.toarray())
    if np.ma.isMaskedArray(data):
        is_numeric = data.dtype.kind in "fiu"
        return np.where(np.ma.getmaskarray(data), np.nan if is_numeric else np.array(None), data)
    array = _values(data)
    # NumPy makes text of every cell in a list that has any.
    is_mixed = array.dtype.kind in "US" and not isinstance(data, np.ndarray)
    return np.asarray(data, object) if is_mixed else array


def table_of(data: Any, takes_vector: bool, read: Callable[[object], Cell] = cell_of) -> Table:
    if type(data) is np.ndarray:
        array = data
    elif hasattr(data, "columns"):
        return _of_frame(data, read)
    else:
        array = as_array(data)
    names = None
    if array.dtype.names and array.ndim == 1:
        names = array.dtype.names
        return _of_columns((array[name] for name in names), (len(array), len(names)), names, read)
    if array.ndim == 1 and takes_vector:
        name = getattr(data, "name", None)
        array, names = array[:, None], (name.strip(),) if isinstance(name, str) and name else None
    if array.ndim != 2:
        raise ValueError(
            f"Expected a 2D array, of rows and columns, but got one of shape {array.shape}. "
            "Reshape your data with reshape(-1, 1) for one column, or reshape(1, -1) for one row"
        )
    if array.dtype.kind not in "fiu":
        return _of_columns(array.T, array.shape, names, read)
    plain = np.ascontiguousarray(array, float)
    return Table(plain if plain.flags.aligned else plain.copy(), (), names)


def joined(inputs: Table, targets: Table, places: Sequence[int], names: Sequence[str]) -> Table:
    """One table, with the targets in the columns `places`, and called `names` if any column is."""
    width, added = inputs.numbers.shape[1], targets.numbers.shape[1]
    if len(inputs.numbers) != len(targets.numbers):
        raise ValueError(f"X has {len(inputs.numbers)} rows, but y has {len(targets.numbers)}")
    if added != len(places):
        raise ValueError(f"y has {added} columns, but the model has {len(places)} outputs")
    plain = np.concatenate((inputs.numbers, targets.numbers), axis=1)
    texts = inputs.texts + tuple((width + column, cells) for column, cells in targets.texts)
    if inputs.names is not None:
        flags = inputs.is_categorical and inputs.is_categorical + bytes(added)
        return Table(plain, texts, (*inputs.names, *names), flags)
    if list(places) == list(range(width, width + added)):
        return Table(plain, texts)
    new_places = [column for column in range(width + added) if column not in places] + list(places)
    texts = tuple((new_places[column], cells) for column, cells in texts)
    return Table(np.ascontiguousarray(plain[:, np.argsort(new_places)]), texts)


def target_names(inputs: Table, targets: Table) -> list[str]:
    """What a setting would call each target, once it is joined to the inputs."""
    width, added = inputs.numbers.shape[1], targets.numbers.shape[1]
    if inputs.names is None:
        return [str(width + k + 1) for k in range(added)]
    stand_ins = ["target"] if added == 1 else [f"target{k + 1}" for k in range(added)]
    taken, names = set(inputs.names), []
    for name in targets.names or stand_ins:
        while not name or name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names
