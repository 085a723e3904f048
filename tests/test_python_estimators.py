"""The estimators, against scikit-learn's checks, the command and direct solves."""

import io
import pickle

import harness
import numpy as np
import oracles
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from kernsieve import Classifier, Regressor, load
from scipy import sparse
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from table_files import answers, fit

SMALL = {"learner": "greedy", "sigma": 2, "max_steps": 40}


def numbers(rows=120, seed=0):
    x = np.random.default_rng(seed).normal(size=(rows, 3))
    return x, np.sin(x[:, 0]) + x[:, 1] * x[:, 2]


def houses(rows=150, seed=1):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "Id": np.arange(rows),
            "area": rng.uniform(40, 200, rows),
            "town": rng.choice(["Köln", "Bonn", "Aachen"], rows),
            "rooms": pd.array(rng.integers(1, 6, rows), "Int64"),
            "garden": rng.random(rows) < 0.5,
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "grade": pd.Categorical(rng.choice(["a", "b"], rows)),
        }
    )
    price = frame.area * (2 + (frame.town == "Köln")) + 30 * frame.garden + rng.normal(size=rows)
    for name in ("area", "town", "rooms"):
        frame[name] = frame[name].mask(rng.random(rows) < 0.05)
    return frame, price.rename("price")


def saved(lab, *parts, **options):
    path = lab.path(".csv")
    pd.concat(parts, axis=1).to_csv(path, index=False, **options)
    return path


def streamed(table, *words):
    done = harness.kernsieve("stream", *words, input=table.read_text())
    return np.loadtxt(io.StringIO(done.stdout))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [Regressor(), Classifier(), Regressor("krls"), Classifier("rff_rls", features=100)],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    unmet = {r["check_name"]: r["exception"] for r in results if r["status"] != "passed"}
    unmet.pop("check_array_api_input", None)  # which scikit-learn itself skips
    assert len(results) > 45 and not unmet


@pytest.mark.parametrize("learner", harness.learner_names())
def test_every_learner_answers_as_the_command(lab, learner):
    x, y = map(pd.DataFrame, numbers(60))
    x.columns, y.columns = list("abc"), ["y"]
    settings = {"learner": learner, "seed": 3} | harness.small_settings(learner)
    is_binary = "pegasos" in learner
    y = np.sign(y) if is_binary else y
    table = saved(lab, x, y)
    task = {"task": "classification"} if is_binary else {}
    expected = answers(lab, fit(lab, table, **settings, **task), table)["prediction"]
    model = (Classifier if is_binary else Regressor)(**settings).fit(x, y.y)
    assert np.array_equal(model.predict(x), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(x), expected)
    assert np.array_equal(clone(model).fit(x.to_numpy(), y.y).predict(x.to_numpy()), expected)


@pytest.mark.filterwarnings("error", "ignore:rows outside the ranges")
def test_a_frame_with_text_and_gaps_answers_as_the_command(lab):
    frame, price = houses()
    new, _ = houses(30, seed=2)
    file = fit(lab, saved(lab, frame, price), log="area")
    printed = lab.done.stdout
    new.loc[0, ["area", "town"]] = None
    expected = answers(lab, file, saved(lab, new), "--std", "--interval", "0.8", "--gradient")
    model = Regressor(log=["area"]).fit(frame, price)
    model.save(own := lab.path(".h5"))
    assert np.array_equal(answers(lab, own, saved(lab, new))["prediction"], expected["prediction"])
    for each in (model, load(file), load(own), clone(load(file)).fit(frame, price)):
        values, deviations = each.predict(new, return_std=True)
        ours = [values, deviations, *each.predict_interval(new, 0.8)]
        for got, name in zip(ours, ("prediction", "std", "low", "high"), strict=True):
            assert np.array_equal(got, expected[name]), name
        gradients = pd.DataFrame(each.predict_gradient(new), columns=each.feature_names_in_)
        (along_area,) = (column for name, column in expected.items() if "area" in name)
        assert np.array_equal(gradients.area, along_area, equal_nan=True)
        assert (gradients.Id == 0).all()
    assert model.feature_names_in_[model.feature_importances_.argmax()] == "area"
    assert any("Id" in note for note in model.notes_)
    assert f"{model.held_out_error_:.6g}" in printed


@pytest.mark.parametrize(
    "names",
    [["b", "NA", "a"], [10, 2, 33], ["10", "2", "x"], [True, False], [-1.0, 1.0], ["é", "z", "Z"]],
    ids=str,
)
def test_classes_keep_their_types_and_their_columns(lab, names):
    index = np.arange(90) % len(names)
    x = 3 * np.eye(3)[index] + 0.1 * numbers(90)[0]
    y = np.array(names)[index]
    model = Classifier(**SMALL).fit(x, y)
    assert np.array_equal(model.classes_, np.unique(y))
    assert np.array_equal(model.predict(x), y) and model.predict(x).dtype == y.dtype
    assert np.array_equal(model.classes_[model.predict_proba(x).argmax(axis=1)], y)
    online = Classifier("klms", sigma=1).partial_fit(x[:1], y[:1], classes=names)
    assert np.array_equal(online.partial_fit(x[1:], y[1:]).predict(x), y)
    model.save(path := lab.path(".h5"))
    assert [str(label) for label in load(path).predict(x)] == [
        str(label).removesuffix(".0") for label in y
    ]


def test_probabilities_are_the_commands(lab):
    frame, price = houses()
    band = pd.qcut(price, 3, labels=["low", "mid", "high"])
    table = saved(lab, frame, band)
    expected = answers(lab, fit(lab, table), table, "--probabilities")
    model = Classifier().fit(frame, band)
    assert np.array_equal(model.predict(frame), expected.pop("prediction"))
    assert np.array_equal(model.predict_proba(frame).T, list(expected.values()))


def test_the_deviation_is_a_gaussian_processs():
    x, y = numbers(40)
    model = Regressor("interpolation", kernel="gaussian", sigma=1, scale="none").fit(x, y)
    peer = GaussianProcessRegressor(RBF(1, "fixed"), alpha=1e-13).fit(x, y)
    new = numbers(10, seed=5)[0]
    (ours, spread), (theirs, peers) = (m.predict(new, return_std=True) for m in (model, peer))
    assert ours == pytest.approx(theirs, abs=1e-7)
    assert spread / spread[0] == pytest.approx(peers / peers[0], rel=1e-6)


def test_several_outputs_and_their_gradients():
    x, y = numbers()
    model = Regressor(**SMALL).fit(x, np.column_stack([y, x[:, 0] ** 2]))
    assert model.predict(x[:5]).shape == model.predict_interval(x[:5])[0].shape == (5, 2)
    slopes = [(model.predict(x + h) - model.predict(x - h)) / 2e-6 for h in 1e-6 * np.eye(3)]
    assert model.predict_gradient(x) == pytest.approx(np.stack(slopes, axis=-1), abs=1e-6)


@pytest.mark.parametrize("settings", [{}, {"features": 50}, {"sigma": 1.5}], ids=str)
def test_partial_fit_is_stream_in_any_blocks(lab, settings):
    x, y = numbers(150)
    table = saved(lab, pd.DataFrame(x, columns=list("abc")), pd.Series(y, name="y"))
    expected = streamed(table, *harness.sets(settings), "-o", file := lab.path(".h5"))
    learner = "rff_klms" if settings else "online_auto"
    singly = Regressor(learner, **settings).partial_fit(x[:1], y[:1])
    for row in range(1, len(y)):
        assert singly.predict(x[row : row + 1]) == expected[row]
        singly.partial_fit(x[row : row + 1], y[row : row + 1])
    in_blocks = clone(singly).partial_fit(x[:70], y[:70]).partial_fit(x[70:], y[70:])
    for model in (in_blocks, load(file)):
        assert np.array_equal(model.predict(x), singly.predict(x))


def test_a_stream_goes_on_between_python_and_the_command(lab):
    x, y = numbers(90)
    frame = pd.DataFrame({"a": x[:, 0], "y": y, "b": x[:, 1], "c": x[:, 2]})
    first = fit(lab, saved(lab, frame[:30]), learner="krls", target="y")
    expected = streamed(saved(lab, frame[30:]), "--model", first)
    for more in ((x[30:60], y[30:60]), (frame[30:60],), (frame[30:60][["c", "a", "b"]], y[30:60])):
        load(first).partial_fit(*more).save(second := lab.path(".h5"))
        assert np.array_equal(streamed(saved(lab, frame[60:]), "--model", second), expected[30:])


def test_partial_fit_takes_its_categories_from_a_first_block():
    frame, price = houses(400)
    model = Regressor("krls").partial_fit(frame[:100], price[:100])
    assert model.partial_fit(frame[100:300], price[100:300]).score(frame[300:], price[300:]) > 0.5
    with pytest.raises(ValueError, match="settings have changed"):
        model.set_params(sigma=2).partial_fit(frame[300:], price[300:])
    assert not hasattr(Regressor("greedy"), "partial_fit")


def test_a_series_answers_as_the_command(lab):
    series = pd.Series(np.sin(np.arange(200) / 5), name="v")
    table = saved(lab, series)
    file = fit(lab, table, embed=4, **SMALL)
    expected = answers(lab, file, table)["prediction"]
    for model in (Regressor(embed=4, **SMALL).fit(series.to_numpy()), load(file)):
        assert np.array_equal(model.predict(series), expected, equal_nan=True)
        ahead = model.predict(np.append(series, [np.nan] * 3))[-3:]
        assert ahead == pytest.approx(np.sin(np.arange(200, 203) / 5), abs=0.02)


def test_pipelines_and_searches():
    x, y = numbers()
    pipeline = make_pipeline(StandardScaler(), Regressor("greedy", max_steps=60))
    search = GridSearchCV(pipeline, {"regressor__sigma": [0.01, 2]}, cv=3).fit(x, y)
    assert search.best_params_ == {"regressor__sigma": 2} and search.best_score_ > 0.8


def test_settings():
    x, y = numbers()
    with pytest.raises(ValueError, match="'sigma'"):
        Regressor("klms", sigam=1).fit(x, y)
    with pytest.raises(ValueError, match="nearest is 'greedy'"):
        Regressor("gredy").fit(x, y)
    with pytest.raises(ValueError, match="'random_state'"):
        Regressor(randomstate=1).fit(x, y)
    with pytest.raises(ValueError, match="nearest is 'krls'"):
        Regressor("krlss").partial_fit(x, y)
    with pytest.raises(ValueError, match="single value"):
        Regressor("klms", sigma=[1, 2]).fit(x, y)
    model = Regressor("rff_klms", features=7)
    model.features, model.sigma = np.int64(9), np.float64(0.5)
    assert clone(model).get_params()["sigma"] == 0.5 and model.fit(x, y).size_ == 9
    reseeded = clone(model).set_params(random_state=1).fit(x, y)
    assert not np.array_equal(reseeded.predict(x), model.predict(x))
    with pytest.warns(UserWarning, match="epsilon"):
        Regressor("greedy", epsilon=1e-9, max_steps=30).fit(x, y)


def test_suggest_and_export_are_the_commands(lab):
    x, y = numbers()
    model = Regressor(**SMALL).fit(x, y)
    model.save(path := lab.path(".h5"))
    new = numbers(20, seed=4)[0]
    done = harness.kernsieve("suggest", path, saved(lab, pd.DataFrame(new), header=False), "-n", 3)
    assert np.array_equal(
        np.loadtxt(io.StringIO(done.stdout), delimiter=","), new[model.suggest(new, 3)]
    )
    harness.kernsieve("export", path, "-o", source := lab.folder / "wing.c")
    assert model.export() == source.read_text()


def test_every_layout_of_an_array_gives_the_same_answer():
    x, y = (array.astype(np.float32).astype(float) for array in numbers())
    expected = Regressor(**SMALL).fit(x, y).predict(x)
    frozen = x.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"." + x.tobytes(), offset=1).reshape(x.shape)
    layouts = [x.astype(np.float32), np.asfortranarray(x), np.repeat(x, 2, axis=1)[:, ::2], frozen]
    layouts += [unaligned, x.astype(">f8"), x.astype(object), x.astype(str), x.tolist()]
    for layout in [*layouts, sparse.csr_array(x), pd.DataFrame(x), np.ma.array(x)]:
        assert np.array_equal(Regressor(**SMALL).fit(layout, y).predict(layout), expected)
    masked = np.ma.masked_greater(x, 2)
    model = Regressor(**SMALL).fit(masked, y)
    assert np.array_equal(model.predict(masked), model.predict(masked.filled(np.nan)))


def test_columns_go_by_name():
    frame, price = houses()
    model = Regressor(**SMALL).fit(frame, price)
    shuffled = frame[frame.columns[::-1]].assign(extra="x")
    assert np.array_equal(model.predict(shuffled), model.predict(frame))
    assert np.array_equal(model.predict(frame.to_numpy()), model.predict(frame))
    with pytest.raises(ValueError, match="lacks the column 'area'"):
        model.predict(frame.rename(columns={"area": "size"}))
    with pytest.warns(UserWarning, match="unknown categories .* columns town$"):
        model.predict(frame.assign(town="Paris"))
    clashing = frame.rename(columns={"area": "price"})
    assert np.array_equal(
        Regressor(**SMALL).fit(clashing, price).predict(clashing), model.predict(frame)
    )


def test_a_saved_index_is_not_learnt(lab):
    x, y = numbers()
    pd.DataFrame(x[y.argsort()], columns=list("abc")).assign(y=np.sort(y)).to_csv(
        path := lab.path(".csv")
    )
    frame = pd.read_csv(path, float_precision="round_trip")
    expected = answers(lab, fit(lab, path, **SMALL), path)["prediction"]
    assert np.array_equal(Regressor(target="y", **SMALL).fit(frame).predict(frame), expected)


def test_flags_are_zeros_and_ones():
    x, y = numbers()
    flags = pd.DataFrame({"a": x[:, 0], "b": x[:, 1] > 0})
    for learnt in (flags, flags.astype(float)):
        model = Regressor(**SMALL).fit(learnt, y > 0)
        assert np.array_equal(model.predict(flags), model.predict(flags.to_numpy(float)))


@pytest.mark.filterwarnings("error")
def test_arrow_and_polars_give_pandas_answers():
    frame, price = houses()
    frame["town"] = frame.town.astype("category")
    model, table = Regressor(**SMALL).fit(frame, price), pa.Table.from_pandas(frame)
    for other in (table, pl.from_arrow(table)):
        assert np.array_equal(model.predict(other), model.predict(frame))


@pytest.mark.parametrize("train", ["fit", "partial_fit"])
def test_a_categorical_type_makes_numbers_categories(train):
    x, y = numbers(90)
    plain = pd.DataFrame({"a": x[:, 0], "store": np.arange(90) % 3 * 100})
    typed = plain.astype({"store": "category"})

    def answers(frame, **settings):
        return getattr(Regressor("krls", **settings), train)(frame, y).predict(plain)

    expected = answers(plain, categorical=["store"])
    assert not np.array_equal(answers(plain), expected)
    assert np.array_equal(answers(typed), expected)
    assert np.array_equal(answers(pa.Table.from_pandas(typed)), expected)


def test_categories_come_from_a_first_block_or_as_they_arrive():
    frame = pd.DataFrame({"a": np.arange(9.0) % 2, "store": pd.Categorical(range(9))})
    model = Regressor("krls", sigma=1).partial_fit(frame[:1], [0])
    assert model.partial_fit(frame[1:], range(1, 9)).predict(frame) == pytest.approx(range(9))
    for key in ("use", "ignore"):
        assert Regressor("krls", sigma=1, **{key: ["store"]}).partial_fit(frame[:1], [1]).size_ == 1
    model = Regressor("krls", sigma=1).partial_fit(frame, np.arange(9))
    assert model.predict(frame) == pytest.approx(range(9))


def test_a_stream_keeps_columns_that_begin_constant():
    x, _ = numbers(600)
    frame = pd.DataFrame({"late": x[:, 0] * (np.arange(600) >= 100), "k": ["u", "v"] * 300})
    model = Regressor("krls").partial_fit(frame[:50], frame.late[:50])
    assert model.partial_fit(frame[50:], frame.late[50:]).score(frame, frame.late) > 0.95


def test_bad_arrays_are_exceptions():
    x, y = numbers()
    model = Regressor("krls").fit(x, y)
    before = model.predict(x)
    infinite = np.where(x > 2, np.inf, x)
    for bad in (x[:, :2], np.column_stack([x, y]), x[0], x[None], infinite, x + 1j, 1.0, None):
        for call in (model.predict, lambda rows: model.partial_fit(rows, y)):
            with pytest.raises(ValueError):
                call(bad)
    targets = (y[:-1], np.where(y > 2, np.inf, y), y[:, None, None], np.full(120, "a"), y * np.nan)
    for arguments in [
        (infinite, y),
        (x[:0], y[:0]),
        (x[:, :0], y),
        (x, x[:, :0]),
        *((x, t) for t in targets),
    ]:
        with pytest.raises(ValueError):
            model.fit(*arguments)
    assert model.predict(x[:0]).shape == (0,)
    assert np.array_equal(model.predict(x), before)


def test_damaged_pickles_and_files_are_exceptions(lab):
    model = Regressor("krls").fit(*numbers(30))
    whole = pickle.dumps(model)
    start = whole.index(b"KSVMODEL")
    for place in range(start, start + 3000, 7):
        with pytest.raises(ValueError):
            pickle.loads(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
    (other := lab.path(".csv")).write_text("a,b\n")
    with pytest.raises(ValueError):
        load(other)
    with pytest.raises(OSError, match="will not replace"):
        model.save(other)
    with pytest.raises(FileNotFoundError):
        load(lab.path(".h5"))


@pytest.mark.parametrize(
    "path", sorted((harness.ROOT / "tests/released").glob("*/models/*.h5")), ids=lambda p: p.stem
)
def test_released_models_load_and_pickle(path):
    model = load(path)
    assert pickle.loads(pickle.dumps(model)).size_ == model.size_


def test_rff_rls_has_the_same_bits_however_its_rows_come():
    x, y = oracles.wavy(0, 1500)
    whole, singly = (Regressor("rff_rls", sigma=1, features=40, forgetting=0.97) for _ in "ab")
    for row in range(len(y)):
        singly.partial_fit(x[row : row + 1], y[row : row + 1])
        singly = pickle.loads(pickle.dumps(singly)) if row % 100 == 0 else singly
    assert np.array_equal(whole.partial_fit(x, y).predict(x), singly.predict(x))
