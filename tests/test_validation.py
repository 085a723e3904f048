"""The printed error and the intervals hold for the rows that a model will meet."""

import re
import time

import designs
import numpy as np
import pandas as pd
import pytest
import schema
from designs import frame
from fits import normal, rmse
from harness import assert_same_bits, complaint, kernsieve, read
from kernsieve import Regressor, load
from scipy.interpolate import RBFInterpolator
from sklearn.kernel_ridge import KernelRidge
from table_files import fit, write

pytestmark = pytest.mark.filterwarnings("ignore:rows outside the ranges")


def fitted(table, **settings):
    return Regressor(target="y", **settings).fit(table)


def checked(model, new, level=0.9):
    """The true error, and the share of the rows that the intervals hold."""
    low, high = model.predict_interval(new, level)
    return rmse(model.predict(new), new.y), np.mean((low <= new.y) & (new.y <= high))


def saved(lab, table):
    return write(lab, table.to_csv(index=False))


@pytest.mark.parametrize(
    ("function", "levels", "noise"),
    [
        (designs.beam, (5, 5, 5), 0),
        (designs.beam, (4, 4, 4), 0.02),
        (designs.wave, (6, 6, 6), 0),
        (designs.wave, (4, 5, 6), 0),
        (designs.kink, (7, 7), 0),
        (designs.kink, (5, 80), 0),
        (designs.beam, (3, 3, 3), 0),
        (lambda x: np.exp(2 * x[:, 0] * x[:, 1]) + x[:, 2], (5, 5, 5, 5), 0),
        (lambda x: np.arctan((2 * x[:, 0] * x[:, 1] - x[:, 2]) / (1 + x[:, 3])), (3, 3, 3, 3), 0),
        (lambda x: np.tanh(12 * (x.sum(1) - 1)), (8, 8), 0),  # constant along a diagonal
        (lambda x: np.sin(7 * x[:, 0]) * np.cos(5 * x[:, 1]), (5, 5), 0),
    ],
)
def test_a_grid_is_judged_between_its_levels(function, levels, noise):
    x, new = designs.grid(*levels), np.random.default_rng(0).uniform(size=(1000, len(levels)))
    size = noise * function(x).std()
    y, truth = function(x) + size * normal(1, len(x)), function(new) + size * normal(2, 1000)
    model = fitted(frame(x, y))
    error, share = checked(model, frame(new, truth))
    assert list(model.held_out_errors_) == ["random", "levels"]
    assert model.held_out_error_ == max(model.held_out_errors_.values())
    assert error < min(3 * model.held_out_error_, 1.5 * rmse(RBFInterpolator(x, y)(new), truth))
    assert share >= 0.75


def test_the_intervals_of_an_exact_grid_close_at_its_points():
    x = designs.grid(6, 6, 6)
    model = Regressor().fit(x, designs.wave(x))
    on, between = (np.ptp(model.predict_interval(x[:150] + by), axis=0) for by in (0, 0.1))
    assert np.median(on) < 0.01 * np.median(between)


@pytest.mark.parametrize(("count", "each"), [(60, 20), (200, 3), (400, 25)])
def test_new_subjects(count, each):
    model = fitted(designs.subjects(1, count, each)[0])
    error, share = checked(model, designs.subjects(2, 1000, 2)[0])
    assert model.held_out_errors_["random"] < 0.4 * error
    assert model.held_out_error_ == model.held_out_errors_["group"]
    assert 1 / 1.4 < error / model.held_out_error_ < 1.4
    assert 0.85 <= share <= 0.98
    assert np.median(np.ptp(model.predict_interval(designs.subjects(1, count, each)[0]), 0)) < error


@pytest.mark.parametrize("seed", range(4))
def test_nothing_memorises_a_few_groups(seed):
    def rows(seed, count, each):
        own = np.repeat(normal(seed, count, 4), each, 0)
        x = np.random.default_rng(seed).uniform(size=len(own))
        y = own[:, 0] + np.sin(5 * x) + 2 * own[:, 3] + 0.1 * normal(seed + 50, len(x))
        kinds = np.random.default_rng(seed).choice(list("pqrstuvw"), len(x))
        return frame(np.c_[own[:, :3], x], y).assign(**{"kind": kinds} if seed % 2 else {})

    model = fitted(rows(seed, 30, 8))
    error, share = checked(model, rows(99, 1000, 1))
    assert error < 1.5 * model.held_out_errors_["group"] and share > 0.8


@pytest.mark.parametrize("asked", [[], ["--set=validation=group"], ["--set=validation=random"]])
def test_a_time_limit_never_changes_the_error_without_a_warning(lab, asked):
    """Each part of a fit has its own share of the time, so even a limit above the whole can cut."""
    table = saved(lab, designs.subjects(1, 12, 20)[0])
    words = ["fit", table, "-o", lab.path(".h5"), *asked]
    start = time.perf_counter()
    whole = kernsieve(*words).stdout
    for limit in np.geomspace(0.7, 4, 8) * (time.perf_counter() - start):
        done = kernsieve(*words, "--max-time", f"{limit:.3f}s")
        assert done.stdout == whole or "ran out" in done.stderr
    done = kernsieve(*words, "--max-time", "10m")
    assert done.stdout == whole and "ran out" not in done.stderr


def test_a_dozen_groups_do_not_flatter_their_error():
    """One table's figure is rough, so the squares of sixteen are pooled."""
    new, _ = designs.subjects(99, 1000, 1)
    models = [fitted(designs.subjects(seed, 12, 20)[0]) for seed in range(16)]
    true = np.linalg.norm([checked(model, new)[0] for model in models])
    printed = np.linalg.norm([model.held_out_error_ for model in models])
    assert 1 / 1.2 < true / printed < 1.2


@pytest.mark.parametrize("offset", [0, 0.2])
def test_a_function_that_needs_many_rows_is_not_blamed_on_its_groups(offset):
    def rows(seed, count, each):
        own = np.repeat(normal(seed, count, 4), each, 0)
        x = np.random.default_rng(seed).uniform(-1, 1, (len(own), 3))
        y = 3 * np.sin(5 * x).prod(1) + offset * own[:, 3] + 0.03 * normal(seed + 9, len(x))
        return frame(np.c_[own[:, :3], x], y)

    model = fitted(rows(0, 20, 300))
    assert model.held_out_error_ < 2 * checked(model, rows(1, 1500, 1))[0]


def test_a_sweep_over_many_decades_is_a_grid():
    x = 10 ** (-8 * designs.grid(9, 9))
    assert "levels" in fitted(frame(x, np.sin(np.log10(x) / 2).sum(1))).held_out_errors_


def test_a_trend_on_the_subjects_names_is_fitted_anew_without_them():
    (table, who), (new, _) = designs.subjects(3, 40, 15), designs.subjects(4, 500, 2)
    model = fitted(table.assign(name=[f"s{i}" for i in who]))
    with pytest.warns(UserWarning, match="unknown categories"):
        error, share = checked(model, new.assign(name="stranger"))
    assert "trend alone" in model.choice_
    assert error < 1.4 * model.held_out_errors_["group"] and share >= 0.85
    known = table.assign(name=[f"s{i}" for i in who])
    assert np.median(np.ptp(model.predict_interval(known), 0)) < 1.5


@pytest.mark.parametrize(("inputs", "jitter"), [(2, 1e-3), (6, 1e-2)])
def test_repeated_readings(inputs, jitter):
    def readings(seed, places, each):
        random = np.random.default_rng(seed)
        x = np.repeat(random.uniform(size=(places, inputs)), each, 0)
        y = np.sin(4 * x[:, 0]) + x[:, 1] + np.repeat(random.normal(0, 0.5, places), each)
        return frame(x + jitter * random.normal(size=x.shape), y + 0.02 * normal(seed, len(y)))

    model = fitted(readings(0, 100, 5))
    assert checked(model, readings(1, 1000, 1))[0] < 1.4 * model.held_out_errors_["group"]
    assert model.held_out_errors_["random"] < 0.2 * model.held_out_error_


def test_later_dates():
    table = designs.walk(1, 1100)
    model = fitted(table[:900])
    assert checked(model, table[900:990])[0] < 1.8 * model.held_out_errors_["time"]
    assert min(checked(model, table[900:end])[1] for end in (990, 1100)) >= 0.8
    widths = np.ptp(model.predict_interval(table), axis=0)
    assert 4 * widths[:900].max() < widths[950] < widths[1099]


def test_the_date_that_matters_is_found_beside_others_and_beside_groups():
    table = designs.walk(1, 400)
    born = pd.Timestamp(0) + pd.to_timedelta(np.random.default_rng(0).permutation(400), "D")
    errors = fitted(table).held_out_errors_
    for other, settings in [
        (table.assign(born=born), {}),
        (table.assign(born=born).iloc[:, ::-1], {}),
        (table.assign(born=born), {"validation": "time", "group": "date"}),
        (table.assign(site=table.index % 7), {"group": "site"}),
    ]:
        found = fitted(other, **settings).held_out_errors_
        assert found["time"] == pytest.approx(errors["time"], rel=0.3)
    with pytest.raises(ValueError, match="exactly one input of dates"):
        fitted(table.assign(born=born), validation="time")


def test_holes_in_space():
    table, is_hidden = designs.field(0, 8000)
    model = fitted(table[~is_hidden])
    error, share = checked(model, table[is_hidden], 0.95)
    assert 1 / 1.5 < error / model.held_out_errors_["blocks"] < 1.5
    assert 0.92 <= share <= 0.99
    assert list(fitted(table).held_out_errors_) == ["random"]


def plain_tables():
    x, random = normal(0, 1200, 3), np.random.default_rng(1)
    noise = 0.3 * normal(2, 1200)
    yield frame(x, np.sin(x[:, 0]) + x[:, 1] + noise)
    yield frame(x[:, :1], np.sin(2 * x[:, 0]) + noise)
    yield frame(np.exp(x) @ normal(3, 3, 3), x[:, 0] + noise)
    yield frame(counts := random.poisson(2, (1200, 5)), np.sqrt(counts[:, 0]) + noise)
    kinds = random.integers(0, 8, 400)
    coded = frame(x[:400, :1], x[:400, 0] + 3 * normal(4, 8)[kinds] + noise[:400])
    yield coded.assign(store=kinds)
    yield coded.assign(name=[f"k{k}" for k in kinds], years=kinds**2)
    yield designs.subjects(5, 60, 10, own=0)[0]
    yield designs.walk(7, 600).assign(y=lambda table: table.x + noise[:600])


@pytest.mark.parametrize("table", plain_tables())
def test_a_structure_that_does_not_matter_is_not_reported(table):
    assert list(fitted(table).held_out_errors_) == ["random"]


def test_the_command_names_each_error_and_prints_the_greatest(lab):
    model = fit(lab, saved(lab, designs.subjects(1, 30, 10)[0]))
    said, printed = lab.done.stderr, lab.done.stdout
    errors = load(model).held_out_errors_
    assert printed == f"RMSE on 300 held-out rows: {errors['group']:.6g}\n"
    for text in said, kernsieve("info", model).stdout:
        assert f"  random: {errors['random']:.4g} is the error for a row like those" in text
        assert "for a new group of rows that share age, height and mass\n" in text
    schema.check(model, "model")


def test_validation_random_looks_for_nothing():
    table = designs.subjects(1, 30, 10)[0]
    assert list(fitted(table, validation="random").held_out_errors_) == ["random"]


def test_intervals_hold_new_groups_that_look_like_known_ones():
    def rows(seed, count, each):
        random, who = np.random.default_rng(seed), np.repeat(np.arange(count), each)
        age, sex = random.integers(20, 60, count)[who], random.integers(0, 2, count)[who]
        dose, noise = random.normal(size=(2, len(who)))
        y = 0.05 * age + dose + random.normal(0, 3, count)[who] + 0.3 * noise
        return pd.DataFrame({"who": who, "age": age, "sex": sex, "dose": dose, "y": y})

    model, new = fitted(rows(3, 50, 10), group="who"), rows(9, 2000, 1)
    low, high = model.predict_interval(new.drop(columns="y"), 0.9)
    assert np.mean((low <= new.y) & (new.y <= high)) > 0.85


def test_a_column_of_groups_is_no_input_unless_it_is_wanted():
    table, who = designs.subjects(1, 30, 10, own=0)
    table.insert(0, "who", [f"subject {i}" for i in who])
    model = fitted(table, group="who")
    assert list(model.held_out_errors_) == ["random", "group"]
    assert model.feature_importances_[0] == 0 and model.predict(table.drop(columns="who")).size
    assert "Categories: who" in fitted(table, group="who", use=["who"]).notes_


@pytest.mark.parametrize("learner", ["interpolation", "klms"])
def test_any_learner_is_cross_validated_on_request(learner):
    """Five groups are five folds, whose error a direct solve gives."""
    table, who = designs.subjects(1, 5, 12)
    x, y = table.drop(columns="y").to_numpy(), table.y.to_numpy()
    settings = {"scale": "none", "sigma": 2, "kernel": "gaussian", "shuffle": False}
    settings |= {"ridge": 0.1} if learner == "interpolation" else {}
    model = fitted(table.assign(who=who), learner=learner, group="who", **settings)
    peer = KernelRidge(0.1, kernel="rbf", gamma=1 / 8) if "ridge" in settings else None
    peer = peer or Regressor(learner, **settings)
    held = [peer.fit(x[who != k], y[who != k]).predict(x[who == k]) for k in range(5)]
    assert model.held_out_errors_ == {"group": pytest.approx(rmse(np.hstack(held), y))}


def test_tune_chooses_by_the_same_split():
    table, new = designs.subjects(1, 40, 12)[0], designs.subjects(2, 500, 2)[0]
    plain, by_groups = (
        fitted(table, learner="interpolation", ridge=0.01, tune="sigma", validation=kind)
        for kind in (None, "group")
    )
    assert by_groups.settings_["sigma"] > 2 * plain.settings_["sigma"]
    assert rmse(by_groups.predict(new), new.y) < rmse(plain.predict(new), new.y)


def split_study(lab, table, trials=1, learner="klms", **settings):
    problem = {"name": "table", "file": saved(lab, table).name, "target": "y", "scale": "none"}
    study = {"problem": problem | settings, "learners": learner, "trials": trials}
    return study | {"record": {"snapshot": True}}


def sides(lab, table, **settings):
    """Whether each row of the table is tested in the first trial. Its target names it."""
    results = lab.run(split_study(lab, table.assign(y=np.arange(len(table))), **settings))
    return np.isin(np.arange(len(table)), results["snapshots/config_0/test_targets"])


def test_a_study_tests_whole_groups(lab):
    table, who = designs.subjects(1, 20, 10)
    for given, settings in (table, {"validation": "group"}), (table.assign(n=who), {"group": "n"}):
        is_tested = sides(lab, given, **settings)
        assert is_tested.sum() == 50 and not set(who[is_tested]) & set(who[~is_tested])


def test_a_study_tests_the_latest_rows_levels_and_blocks(lab):
    dates = designs.walk(0, 100).sample(frac=1, random_state=0)
    assert sorted(dates.index[sides(lab, dates, validation="time")]) == list(range(75, 100))
    assert sides(lab, dates[["x"]], validation="time").tolist() == [False] * 75 + [True] * 25
    x = designs.grid(6, 5)
    is_tested = sides(lab, frame(x, 0), validation="levels")
    held = [np.isin(x[:, k], x[~is_tested, k], invert=True) for k in range(2)]
    assert is_tested.any() and np.array_equal(held[0] | held[1], is_tested)
    assert all(
        0 < x[rows, k].min(initial=0.5) <= x[rows, k].max(initial=0.5) < 1
        for k, rows in enumerate(held)
    )
    x = np.random.default_rng(0).uniform(size=(1000, 2))
    gaps = [
        np.linalg.norm(x[tested, None] - x[~tested], axis=2).min(1).mean()
        for tested in (sides(lab, frame(x, 0), validation=kind) for kind in ("random", "blocks"))
    ]
    assert gaps[1] > 2 * gaps[0]


def test_folds_of_uneven_groups_test_each_row_once(lab):
    sizes = [3, 30, 8, 17, 5, 11, 26]
    who = np.repeat(np.arange(7), sizes)
    table = pd.DataFrame({"x": normal(0, 100), "who": who, "y": 2.0**who})
    results = lab.run(split_study(lab, table, 7, "lms", group="who", folds=7, shuffle=False))
    expected = [(2.0**k - table.y[who != k][:85].mean()) ** 2 for k in range(7)]
    assert sorted(results["baseline_mse"][0]) == pytest.approx(sorted(expected))


@pytest.mark.parametrize("settings", [{"validation": "group"}, {}])
def test_ranks_change_nothing(lab, settings):
    study = split_study(lab, designs.subjects(1, 70, 10)[0], learner="auto", **settings)
    study["record"] = {"models": True}
    found = []
    for ranks in 1, 3:
        found.append(lab.run(study, "--ranks-per-trial", ranks, ranks=ranks))
        (model,) = lab.out.rglob("models/*.h5")
        found[-1] |= read(model)
        assert "group" in load(model).held_out_errors_
    assert_same_bits(*found, but=[name for name in found[0] if re.search("rank|team|host", name)])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"validation": "group"}, "name their column with group"),
        ({"validation": "levels"}, "3 to 64 values"),
        ({"validation": "levels", "group": "x1"}, "can only be group or time"),
        ({"validation": "group", "embed": 2}, "can only be time"),
        ({"group": "x7"}, "x7"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(lab, settings, words):
    path = saved(lab, frame(normal(0, 100, 2), normal(1, 100)))
    options = [word for item in settings.items() for word in ("--set", "{}={}".format(*item))]
    assert words in complaint(kernsieve("fit", path, "-o", lab.path(".h5"), *options, status=2))


def test_heatons_gaps(data):
    found = pytest.importorskip("scipy.io").loadmat(next(data.rglob("heaton19sat.mat")))
    model = fitted(frame(found["x"].T, found["meas"].ravel()))
    error, share = checked(model, frame(found["xtrg"].T, found["truetrg"].ravel()), 0.95)
    assert error < 1.4 * model.held_out_errors_["blocks"] and 0.92 <= share <= 0.98
