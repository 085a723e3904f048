"""Arrays and data frames as the tables that the library takes."""

import datetime
import functools
import math
import numbers
import sys
from collections.abc import Container, Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from . import _core

Array = NDArray[Any]
Cell = tuple[float, str | None]  # a number with any spelling, or NaN and a text; neither is a gap
GAP: Cell = (math.nan, None)
LONG = 10**15  # from here on, a float no longer shows every digit of a whole number
FEW_ROWS = 32  # so many are read sooner one by one
TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}  # in a second
FIRST_TIME, LAST_TIME = -62135510400, 253402214400  # a day within the years 1 to 9999


class Texts(NamedTuple):
    """Of a column. Rows may share a text."""

    pool: bytes  # in UTF-8, with a NUL between one and the next
    starts: Array  # for each row, an int64 place in the pool, or −1 if it has no text

    @staticmethod
    def of(texts: Sequence[str | None]) -> "Texts":
        encoded = [text.encode() + b"\0" if text else b"" for text in texts]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return Texts(b"".join(encoded), np.where(lengths, lengths.cumsum() - lengths, -1))

    def rows(self, part: slice | Array) -> "Texts":
        return Texts(self.pool, self.starts[part])


Column = tuple[Array | float, Texts | None]  # the numbers, and any texts


class Table(NamedTuple):
    numbers: Array  # float64 in C order, with NaN for gaps and under texts that spell no number
    texts: tuple[tuple[int, Texts], ...] = ()  # of the columns that have any
    names: tuple[str, ...] | None = None
    is_categorical: bytes = b""  # a flag for each column of a frame that has such a type
    weights: Array | None = None

    @property
    def has_words(self) -> bool:
        """Whether any text is no number."""
        return any(
            np.isnan(self.numbers[cells.starts >= 0, column]).any() for column, cells in self.texts
        )

    def rows(self, part: slice) -> "Table":
        texts = tuple((column, cells.rows(part)) for column, cells in self.texts)
        weights = None if self.weights is None else self.weights[part]
        return self._replace(numbers=self.numbers[part], texts=texts, weights=weights)

    def weighted(self, sample_weight: Any) -> "Table":
        """One number stands for every row."""
        if sample_weight is None:
            return self
        weights, rows = np.array(as_array(sample_weight), float), len(self.numbers)
        if weights.shape not in ((), (rows,)):
            raise ValueError(f"sample_weight has the shape {weights.shape}, but X has {rows} rows")
        return self._replace(weights=np.full(rows, weights))


class _Everything:
    def __contains__(self, text: object) -> bool:
        return bool(text)


# For `known`, the texts that stay text even if they look like gaps: a class may be called NA.
EVERY_TEXT: Container[str] = _Everything()


def cell_of(value: object, known: Container[str] = ()) -> Cell:
    """What the command would read, had the value been written to a CSV file."""
    if isinstance(value, str):
        text = value.strip()
        read = _core.cell(text)
        if isinstance(read, str) or text in known or not math.isnan(read):
            return (math.nan if isinstance(read, str) else read), text
        return GAP
    if isinstance(value, bool | np.bool_ | pd.Interval):
        return math.nan, str(value)
    if value is None or value is pd.NA or value is pd.NaT or value is np.ma.masked:
        return GAP
    if isinstance(value, np.timedelta64 | datetime.timedelta):
        return float(pd.Timedelta(value).total_seconds()), None
    if isinstance(value, numbers.Real | Decimal):
        is_long = isinstance(value, numbers.Integral | Decimal) and abs(float(value)) >= LONG
        return float(value), str(value) if is_long else None
    if isinstance(value, bytes):
        return cell_of(value.decode(), known)
    if isinstance(value, np.datetime64):
        return cell_of(pd.Timestamp(value))
    if isinstance(value, datetime.date | datetime.time):
        return math.nan, value.isoformat()
    if isinstance(value, pd.Period):
        return cell_of(value.start_time)
    raise TypeError(
        "each cell of an argument must be a string, a date or a real number, "
        f"not {type(value).__name__}"
    )


def _has_long_numbers(values: Array) -> bool:
    is_wide = values.dtype.kind in "iu" and values.itemsize == 8 and values.size > 0
    return is_wide and bool(values.max() >= LONG or values.min() <= -LONG)


def _read_values(values: Array, known: Container[str]) -> tuple[Array, Texts | None]:
    if _has_long_numbers(values):
        return values, Texts.of(list(map(str, values.tolist())))
    if values.dtype.kind in "fiu":
        return values, None
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    read_text = functools.cache(lambda text: cell_of(text, known))
    cells = [read_text(v) if isinstance(v, str) else cell_of(v, known) for v in values]
    texts = Texts.of([text for _, text in cells])
    return np.array([number for number, _ in cells], float), texts if texts.pool else None


def _read_column(column: Any, known: Container[str]) -> Column:
    """Python looks at each row only where it must: not for numbers, times or repeated values."""
    is_long = len(column) > FEW_ROWS
    if is_long and (times := _read_times(column)):
        return times
    if not (is_long and (coded := _coded(column))):
        return _read_values(_values(column), known)
    levels, codes = coded
    plain, texts = _read_values(np.append(levels.astype(object), np.array([None])), known)
    return plain[codes], texts and texts.rows(codes)


def _of_columns(
    columns: Iterable[Any],
    shape: tuple[int, ...],
    names: tuple[str, ...] | None,
    known: Container[str],
    is_categorical: bytes = b"",
) -> Table:
    plain, all_texts = np.empty(shape), []
    for index, column in enumerate(columns):
        is_declared = is_categorical and is_categorical[index]
        plain[:, index], texts = _read_column(column, EVERY_TEXT if is_declared else known)
        if texts:
            all_texts.append((index, texts))
    return Table(plain, tuple(all_texts), names, is_categorical)


def _type_of(column: Any) -> Any:
    """In pandas, Polars or Arrow, or in pandas on Arrow."""
    kind = column.dtype if hasattr(column, "dtype") else getattr(column, "type", None)
    return getattr(kind, "pyarrow_dtype", kind)


def _is_categorical(column: Any) -> bool:
    kind = type(_type_of(column)).__name__
    return kind in ("CategoricalDtype", "Categorical", "Enum", "DictionaryType")


def _values(column: Any) -> Array:
    """NumPy would lose a time's zone, and the digits of whole numbers beside gaps."""
    if isinstance(column, pd.Series | pd.Index | pd.Categorical):
        if isinstance(column.dtype, pd.CategoricalDtype):
            coded = pd.Categorical(column)
            levels = np.append(coded.categories.to_numpy(object), np.array([None]))
            return np.asarray(levels[coded.codes])
        is_plain = isinstance(column.dtype, np.dtype)
        return np.asarray(column) if is_plain else np.array(column.tolist(), object)
    to_list = getattr(column, "to_pylist", None) or getattr(column, "to_list", None)
    if not to_list:
        return np.asarray(column)
    if _is_categorical(column):
        return np.array(to_list(), object)  # Arrow would fill its gaps
    array = np.asarray(column)
    kind = _type_of(column)
    has_zone = getattr(kind, "tz", None) or getattr(kind, "time_zone", None)
    is_inexact = has_zone or (array.dtype.kind == "f" and (abs(array) >= LONG).any())
    return np.array(to_list(), object) if is_inexact else array


def _instants(column: Any) -> Array | None:
    """In UTC if there is a zone. None unless the column's type is a date or a time."""
    kind = _type_of(column)
    name, is_pandas = type(kind).__name__, isinstance(column, pd.Series)
    if is_pandas and name in ("TimestampType", "DatetimeTZDtype"):
        return np.asarray(column.to_numpy(f"M8[{kind.unit}]", na_value=np.datetime64("NaT")))
    if name == "Datetime" and kind.time_zone:
        return np.asarray(column, "M8[us]")  # Polars gives Python no finer times in a zone
    is_arrow_date = name == "DataType" and str(kind).startswith("date") and not is_pandas
    if name not in ("DateTime64DType", "Datetime", "Date", "TimestampType") and not is_arrow_date:
        return None
    array = np.asarray(column)
    unit = np.datetime_data(array.dtype)[0]
    return array.astype(f"M8[{unit if unit in TICKS else 's'}]") if unit in (*TICKS, "D") else None


def _read_times(column: Any) -> Column | None:
    """None unless it has times, whose years have four digits."""
    instants = _instants(column)
    if instants is None:
        return None
    per_second, ticks = TICKS[np.datetime_data(instants.dtype)[0]], instants.view(np.int64)
    present = ticks[~np.isnat(instants)]
    if (
        not present.size
        or present.min() // per_second < FIRST_TIME
        or present.max() // per_second > LAST_TIME
    ):
        return None
    kind, offsets = _type_of(column), None
    if zone := getattr(kind, "tz", None) or getattr(kind, "time_zone", None):
        zoned = pd.DatetimeIndex(instants).tz_localize("UTC").tz_convert(zone)
        local = zoned.tz_localize(None).to_numpy(instants.dtype).view(np.int64)
        ticks, offsets = local, (local - ticks) // per_second
    pool, starts = _core.times(np.ascontiguousarray(ticks), per_second, offsets)
    return math.nan, Texts(pool, np.frombuffer(starts, np.int64))


def _coded(column: Any) -> tuple[Array, Array] | None:
    """The distinct values, and each row's index among them or −1 for a gap. None for a column whose
    equal values may be written differently, as 1 and True are."""
    kind = _type_of(column)
    if isinstance(column, pd.Series | np.ndarray):
        held = pd.api.types.infer_dtype(column)
        is_dated = held == "date" and set(map(type, column)) <= {datetime.date, type(None)}
        if held not in ("string", "boolean", "categorical") and not is_dated:
            return None
        codes, levels = pd.factorize(column)
        return _values(levels), codes
    if type(kind).__name__ in ("String", "Categorical", "Enum"):
        column = column.cast(str)
        levels = column.drop_nulls().unique()
        codes = column.cast(sys.modules["polars"].Enum(levels)).to_physical().cast(int)
        return np.asarray(levels), np.asarray(codes.fill_null(-1))
    kind = kind.value_type if type(kind).__name__ == "DictionaryType" else kind
    if hasattr(column, "dictionary_encode") and str(kind) in ("string", "large_string"):
        coded = column.cast(kind).dictionary_encode()
        coded = coded.combine_chunks() if hasattr(coded, "chunks") else coded
        return np.asarray(coded.dictionary), np.asarray(coded.indices.fill_null(-1))
    return _coded(_values(column)) if str(kind) in ("Boolean", "bool") else None


def _of_frame(frame: Any, known: Container[str]) -> Table:
    """Of pandas, Polars or Arrow."""
    if isinstance(frame, pd.DataFrame):
        labels, columns = list(frame.columns), [column for _, column in frame.items()]
    else:
        labels = list(getattr(frame, "column_names", frame.columns))
        columns = [frame[label] for label in labels]
    names = tuple(str(label).strip() for label in labels)
    flags = bytes(map(_is_categorical, columns))
    shape = len(frame), len(names)
    return _of_columns(columns, shape, names, known, flags if any(flags) else b"")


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


def require_rising_index(data: Any) -> None:
    """The library checks columns of dates in the same way, but never sees an index."""
    is_frame = isinstance(data, pd.Series | pd.DataFrame)
    if is_frame and isinstance(data.index, pd.DatetimeIndex | pd.PeriodIndex):
        steps = np.diff(data.index.dropna().asi8)
        if (steps < 0).sum() > max(1, np.count_nonzero(steps) / 3):
            raise ValueError(
                "the dates in the index fall, but a series must run from oldest to newest; "
                "call sort_index or, if the order is meant, reset_index(drop=True)"
            )


def table_of(data: Any, takes_vector: bool, known: Container[str] = ()) -> Table:
    if type(data) is np.ndarray:
        array = data
    elif hasattr(data, "columns"):
        return _of_frame(data, known)
    else:
        array = as_array(data)
    names = None
    if array.dtype.names and array.ndim == 1:
        names = array.dtype.names
        return _of_columns((array[name] for name in names), (len(array), len(names)), names, known)
    if array.ndim == 1 and takes_vector:
        name = getattr(data, "name", None)
        array, names = array[:, None], (name.strip(),) if isinstance(name, str) and name else None
    if array.ndim != 2:
        raise ValueError(
            f"Expected a 2D array, of rows and columns, but got one of shape {array.shape}. "
            "Reshape your data with reshape(-1, 1) for one column, or reshape(1, -1) for one row"
        )
    if array.dtype.kind not in "fiu" or _has_long_numbers(array):
        return _of_columns(array.T, array.shape, names, known)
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
