"""Whole columns of frames are read as their cells would be, one by one."""

import datetime

import kernsieve
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from kernsieve._tables import FEW_ROWS, table_of

ROWS = 3 * FEW_ROWS
LIBRARIES = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "arrow": lambda frame: pa.concat_tables([pa.table(frame)[:7], pa.table(frame)[7:]]),
    "pandas on arrow": lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
}


def times(unit, zone=None, most_seconds=4 * 10**9):
    random, per_second = np.random.default_rng(0), 1000 ** ["s", "ms", "us", "ns"].index(unit)
    ticks = random.integers(-most_seconds, most_seconds, ROWS) * per_second
    ticks[::2] += random.integers(per_second, size=ROWS // 2)
    column = pd.Series(ticks.view(f"M8[{unit}]")).mask(np.arange(ROWS) == 3)
    return column.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else column


def repeated(values, dtype=None):
    return pd.Series((values * ROWS)[:ROWS], dtype=dtype)


WORDS = ["a", " a ", "NA", "", None, "07", "1e3", "é", "12345678901234567890"]
COLUMNS = {
    **{unit: times(unit) for unit in ("s", "ms", "us", "ns")},
    "all ages": times("s", most_seconds=6 * 10**10),
    "Paris": times("us", "Europe/Paris"),
    "Newfoundland": times("ns", "America/St_Johns", 10**9),
    "UTC": times("ms", "UTC"),
    "dates": repeated([datetime.date(2024, 2, 29), None, datetime.date(1900, 3, 1)]),
    "text": repeated(WORDS),
    "categories": repeated(WORDS, "category"),
    "coded numbers": repeated([1, 2, 10**17 + 1], "category"),
    "flags": repeated([True, None, False], "boolean"),
}


def cells(frame):
    table = table_of(frame, False)
    pool, starts = dict(table.texts).get(0, (b"", [-1] * len(frame)))
    texts = [None if start < 0 else pool[start:].partition(b"\0")[0] for start in starts]
    return list(zip(map(repr, table.numbers[:, 0]), texts, strict=True))


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("kind", COLUMNS)
def test_a_long_column_is_read_as_its_short_parts_are(kind, library):
    frame = LIBRARIES[library](pd.DataFrame({"x": COLUMNS[kind]}))
    parts = [frame[first : first + FEW_ROWS] for first in range(0, ROWS, FEW_ROWS)]
    whole, short = cells(frame), [cell for part in parts for cell in cells(part)]
    assert whole == short


def test_equal_objects_keep_their_own_spellings():
    frame = pd.DataFrame({"x": repeated([1, True, 1.0, "1"], object)})
    assert [text for _, text in cells(frame)[:4]] == [None, b"True", None, b"1"]


@pytest.mark.parametrize("library", LIBRARIES)
def test_times_predict_as_their_texts_do(library):
    when = times("us", "Europe/Paris", 10**8)
    frame = pd.DataFrame({"when": when, "x": np.arange(ROWS) % 7.0})
    model = kernsieve.Regressor("rls").fit(frame, np.arange(ROWS) % 5.0)
    written = frame.assign(when=[None if pd.isna(time) else time.isoformat() for time in when])
    assert np.array_equal(model.predict(LIBRARIES[library](frame)), model.predict(written))


@pytest.mark.parametrize("settings", [{"missing_value": "lost"}, {"missing_values": ["lost"]}])
def test_a_marker_of_the_model_is_warned_of_as_a_gap(settings):
    frame = pd.DataFrame({"x": np.arange(20.0)})
    model = kernsieve.Regressor("rls", **settings).fit(frame, frame["x"].rename("y"))
    with pytest.warns(kernsieve.ExtrapolationWarning, match="missing cells"):
        model.predict(pd.DataFrame({"x": ["1", "lost"]}))
