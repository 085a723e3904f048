"""Categories and classes from frames and arrays."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from kernsieve import Classifier, Regressor, load
from numpy.testing import assert_allclose
from table_files import predict

KINDS = np.arange(60) % 3
LONG = [9007199254740993000 + step for step in (0, 10, 100)]  # all one double
EXACT = {"learner": "interpolation", "sigma": 1, "ridge": 1e-9}


def in_arrow(cells):
    return pa.array(cells).dictionary_encode()


DECLARED = {
    "pandas": lambda cells: pd.DataFrame({"k": pd.Categorical(cells)}),
    "pandas on Arrow": lambda cells: pa.table({"k": in_arrow(cells)}).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "Arrow": lambda cells: pa.table({"k": in_arrow(cells)}),
    "Polars": lambda cells: pl.DataFrame({"k": pl.Series(cells, dtype=pl.Categorical)}),
    "Enum": lambda cells: pl.DataFrame(
        {"k": pl.Series(cells, dtype=pl.Enum(sorted({*cells} - {None})))}
    ),
}


@pytest.mark.parametrize("frame", DECLARED.values(), ids=DECLARED)
@pytest.mark.parametrize("codes", [["3.1", "3.10", "NA"], ["02139", "10001", "2139"]])
def test_declared_categories(lab, frame, codes):
    model = Regressor(**EXACT).fit(frame([*codes * 20, None]), [*10 * KINDS, 5])
    assert "Categories: k" in model.notes_
    assert_allclose(model.predict(frame([*codes, None])), [0, 10, 20, 5], atol=1e-6)
    model.save(path := lab.path(".h5"))
    found = predict(lab, path, "\n".join(["k", *codes]))
    assert_allclose(np.array(found, float), [0, 10, 20], atol=1e-6)


@pytest.mark.parametrize(
    "table",
    [
        lambda cells: np.array([cell or 0 for cell in cells])[:, None],
        lambda cells: pd.DataFrame({"k": pd.array(cells, "Int64")}),
        lambda cells: pd.DataFrame({"k": pd.Categorical(pd.array(cells, "Int64"))}),
        lambda cells: pl.DataFrame({"k": cells}),
        lambda cells: pa.table({"k": cells}),
    ],
    ids=["NumPy", "pandas", "category", "Polars", "Arrow"],
)
def test_long_whole_numbers_are_exact(table):
    model = Regressor(categorical=[1], **EXACT).fit(table([*LONG * 20, None]), [*10 * KINDS, 5])
    assert_allclose(model.predict(table(LONG)), [0, 10, 20], atol=1e-6)


@pytest.mark.parametrize(
    "classes", [["1.1", "1.10", "1.2"], ["07", "08", "9"], ["EU", "NA", "7"], LONG, [1, 10**15, 3]]
)
def test_classes(lab, classes):
    x, y = KINDS[:, None], np.array(classes)[KINDS]
    fitted = Classifier("greedy", max_steps=3, sigma=0.5).fit(x, y)
    streamed = Classifier("krls", sigma=0.3).partial_fit(x, y, classes=classes)
    for model in fitted, streamed.partial_fit(x, y, classes=classes):
        assert model.predict(x[:3]).tolist() == classes
        assert model.classes_[model.predict_proba(x[:3]).argmax(axis=1)].tolist() == classes
        model.save(path := lab.path(".h5"))
        assert list(map(str, load(path).predict(x[:3]))) == list(map(str, classes))


def test_a_loaded_models_classes_are_numbers_where_that_keeps_them_apart(lab):
    y = np.array(["+1", "-1.0", "2e0"])[KINDS]
    Classifier("greedy", max_steps=3, sigma=0.5).fit(KINDS[:, None], y).save(path := lab.path())
    assert load(path).predict([[0], [1], [2]]).tolist() == [1, -1, 2]


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.table])
def test_zoned_and_naive_times_do_not_mix(convert):
    times = pd.date_range("2023-01-01", periods=60, freq="7h", tz="America/New_York")
    zoned, naive = (convert(pd.DataFrame({"t": t})) for t in (times, times.tz_localize(None)))
    for own, other in (zoned, naive), (naive, zoned):
        model = Regressor("krls").fit(own, KINDS)
        assert np.isfinite(model.predict(own)).all()
        with pytest.raises(ValueError, match="offset from UTC"):
            model.predict(other)


@pytest.mark.parametrize("kind", [object, "category"])
def test_a_class_called_na_in_a_frame(kind):
    frame = pd.DataFrame(
        {"x": KINDS, "c": pd.Series(np.array(["a", "b", "NA"])[KINDS], dtype=kind)}
    )
    assert list(Classifier(target="c", **EXACT).fit(frame).classes_) == ["NA", "a", "b"]
    assert list(Classifier(target="c", na="gap", **EXACT).fit(frame).classes_) == ["a", "b"]


def test_the_index_of_a_series_must_rise():
    rising = pd.Series(np.sin(np.arange(60)), pd.date_range("2022-01-01", periods=60))
    model = Regressor("krls", embed=3, sigma=1).fit(rising)
    for call in model.predict, model.partial_fit, model.fit:
        with pytest.raises(ValueError, match="oldest to newest"):
            call(rising[::-1])
