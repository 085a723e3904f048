"""Derivatives in columns beside the value."""

import numpy as np
import pandas as pd
import pytest
from fits import normal, rmse
from harness import assert_same_bits, complaint, kernsieve
from kernsieve import Regressor
from numpy.testing import assert_allclose, assert_array_equal
from table_files import answers, fit, write

pytestmark = pytest.mark.filterwarnings("ignore:rows outside the ranges")


def runs(seed, count):
    a, ba = np.random.default_rng(seed).uniform([0, 0], [2, 50], (count, 2)).T
    slopes = {"d:a": np.cos(a) * np.exp(ba / 50), "d:ba": np.sin(a) * np.exp(ba / 50) / 50}
    return pd.DataFrame({"a": a, "ba": ba, "y": np.sin(a) * np.exp(ba / 50), **slopes})


def as_rows(table):
    kinds = {"y": "value", "d:a": "d:a", "d:ba": "d:ba"}
    parts = [table[["a", "ba"]].assign(kind=kinds[name], y=table[name]) for name in kinds]
    return pd.concat(parts).sort_index(kind="stable").dropna()


def saved(lab, table):
    return write(lab, table.to_csv(index=False))


def test_they_give_the_model_of_the_same_derivatives_in_rows(lab):
    table, new = runs(0, 20), runs(1, 500)
    table.loc[3, "d:a"] = np.nan
    found = answers(lab, fit(lab, saved(lab, table)), saved(lab, new[["a", "ba"]]))["prediction"]
    model = Regressor(target="y", functional="kind").fit(as_rows(table))
    assert_array_equal(found, model.predict(new[["a", "ba", "y"]]))
    values = Regressor(target="y").fit(table[["a", "ba", "y"]])
    assert rmse(found, new.y) < min(
        0.2 * rmse(values.predict(new), new.y), 3 * model.held_out_error_
    )
    assert list(model.held_out_errors_) == ["group"]


@pytest.mark.parametrize(
    ("names", "order", "given"),
    [(["dy/da", "dy/dba"], -1, ["dy/*"]), (["p", "q"], 1, ["p", "q"]), (["d:a", "d:ba"], -1, None)],
)
def test_columns_are_matched_by_name_or_in_order(names, order, given):
    table = runs(0, 12)
    other = table.set_axis(["a", "ba", "y", *names], axis=1)[["a", "ba", *names[::order]]]
    model = Regressor(gradients=given).fit(other, table.y)
    slopes = model.predict_gradient(other)[:, :2]
    assert_allclose(slopes, table[["d:a", "d:ba"]], atol=1e-3)


def test_several_outputs_take_the_names_that_predict_prints():
    table = runs(0, 12)
    both = table[["a", "ba"]].assign(u=table.y, v=-2 * table.y + table.a)
    both[["v:d:ba", "u:d:a", "u:d:ba"]] = np.c_[-2 * table["d:ba"], table[["d:a", "d:ba"]]]
    with pytest.raises(ValueError, match="for every target or for none"):
        Regressor(targets=["u", "v"]).fit(both)
    both["v:d:a"] = 1 - 2 * table["d:a"]
    slopes = Regressor(targets=["u", "v"]).fit(both).predict_gradient(both)[:, 1, :2]
    assert_allclose(slopes, both[["v:d:a", "v:d:ba"]], atol=1e-3)


def test_such_a_column_can_still_be_an_input_or_the_target():
    table = runs(0, 30)
    for settings in {"target": "y", "use": ["d:*"]}, {"target": "d:a", "ignore": ["d:ba"]}:
        assert not any("Derivatives" in note for note in Regressor(**settings).fit(table).notes_)


def test_ranks_agree(lab):
    problem = {"name": "table", "file": saved(lab, runs(0, 300)).name}
    learner = {"name": "greedy", "kernel": "matern52", "sigma": 2, "max_steps": 60}
    study = {"problem": problem, "learners": learner}
    one, two = lab.run(study), lab.run(study, "--ranks-per-trial", 2, ranks=2)
    assert_same_bits(one, two, but=[name for name in one if "rank" in name or "team" in name])
    assert one["test_mse"][0, 0, -1] < 1e-4


def test_what_cannot_work_is_refused(lab):
    table = runs(0, 10).assign(p=normal(0, 10))
    for words, message in [
        (["fit", "--set", "gradients=p", "--set", "target=y"], "1 columns of derivatives"),
        (["fit", "--set", "log=a", "--set", "target=y"], "log cannot go with"),
    ]:
        done = kernsieve(words[0], saved(lab, table), "-o", lab.path(".h5"), *words[1:], status=2)
        assert message in complaint(done)
    done = kernsieve("stream", input=runs(0, 10).to_csv(index=False), status=2)
    assert "no columns of derivatives" in complaint(done)


@pytest.mark.parametrize("noises", [[0.05, 0.05, 0.05], [0.02, 0.02, 0.1], [0, 0, 0.05]])
def test_noisy_derivatives_help_and_are_not_interpolated(noises):
    def table(seed, count, noise):
        a, b = np.random.default_rng(seed).uniform(size=(2, count))
        exact = np.c_[3 * np.cos(3 * a) * b, np.sin(3 * a), np.sin(3 * a) * b]
        noisy = exact + noise * normal(seed, count, 3)
        return pd.DataFrame(np.c_[a, b, noisy], columns=["a", "b", "d:a", "d:b", "y"])

    train, new = table(0, 60, np.array(noises)), table(1, 500, 0)
    errors = [
        rmse(Regressor(target="y").fit(rows).predict(new[["a", "b"]]), new.y)
        for rows in (train, train[["a", "b", "y"]])
    ]
    assert errors[0] < 0.7 * errors[1]


def test_a_noisy_scan_of_a_sphere_gives_its_inside_and_outside():
    normals = normal(0, 100, 3)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    noisy = np.c_[normals + 0.02 * normal(1, 100, 3), normals + 0.2 * normal(2, 100, 3)]
    scan = pd.DataFrame(noisy, columns=["x", "y", "z", "d:x", "d:y", "d:z"])
    model = Regressor(target="f").fit(scan.assign(f=0.0))
    for radius in 0.9, 1.1:
        values = model.predict(pd.DataFrame(radius * normals, columns=list("xyz")))
        assert_array_equal(np.sign(values), np.sign(radius - 1))
        assert rmse(values, radius - 1) < 0.03  # near the noise of the points
