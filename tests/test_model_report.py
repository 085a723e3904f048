"""The report on a fitted model."""

import json
from pathlib import Path

import designs
import h5py
import numpy as np
import pandas as pd
import pytest
from fits import normal, rmse
from harness import complaint, kernsieve
from kernsieve import Classifier, Regressor, load
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

pytestmark = pytest.mark.filterwarnings("ignore:rows outside the ranges")


def inspected(lab, model):
    model.save(path := lab.path(".h5"))
    return json.loads(kernsieve("info", path, "--json").stdout)


def by_name(facts):
    return {each["name"]: each for each in facts["main_inputs"]}


def pictures(folder):
    return {path.stem for path in folder.glob("*.png")}


@pytest.mark.parametrize(
    "settings",
    [{}, {"learner": "interpolation", "sigma": 0.5, "kernel": "gaussian", "ridge": 1e-8}],
)
def test_sobol_indices_and_effects_are_those_of_ishigamis_function(lab, settings):
    x = np.random.default_rng(0).uniform(-np.pi, np.pi, (1000, 3))
    y = np.sin(x[:, 0]) * (1 + 0.1 * x[:, 2] ** 4) + 7 * np.sin(x[:, 1]) ** 2
    inputs = by_name(inspected(lab, Regressor(**settings).fit(x, y)))
    first, total = ([inputs[k][key][0] for k in "123"] for key in ("sobol_first", "sobol_total"))
    assert_allclose(first, [0.314, 0.442, 0], atol=0.04)
    assert_allclose(total, [0.558, 0.442, 0.244], atol=0.04)
    rest = inputs["2"]["effect"] - 7 * np.sin(inputs["2"]["values"]) ** 2
    assert np.ptp(rest) < 0.1 and abs(rest[0]) < 0.6


def test_the_figures_are_the_models_own(lab):
    x = normal(0, 600, 2) * [1, 100]
    table = pd.DataFrame(x, columns=["a", "b"]).assign(kind=np.tile(["p", "p", "q"], 200))
    y = np.sin(3 * table.a) + np.sin(table.b / 100) + 2 * (table.kind == "q") + 0.1 * normal(1, 600)
    model = Regressor().fit(table, y)
    facts = inspected(lab, model)
    inputs, found = by_name(facts), facts["map"]
    _, truth, prediction, level = np.reshape(facts["held_out_rows"], (-1, 4)).T
    assert rmse(truth, prediction) == pytest.approx(model.held_out_error_)
    assert np.isin(truth.round(9), y.round(9)).all()
    assert np.mean(level <= 0.9) == pytest.approx(0.9, abs=0.06)
    assert inputs["kind"]["levels"] == ["p", "q"]
    assert np.diff(inputs["kind"]["effect"]) == pytest.approx(2, abs=0.05)
    assert inputs["b"]["length_scale"] / inputs["a"]["length_scale"] == pytest.approx(300, rel=0.5)
    assert [inputs[name]["importance"] for name in table] == list(model.feature_importances_)
    a, b = np.meshgrid(found["x"], found["y"])
    expected = model.predict(pd.DataFrame({"a": a.ravel(), "b": b.ravel(), "kind": "p"}), True)
    assert_allclose([found["values"], found["deviations"]], expected, atol=1e-9)


def test_logs_dates_and_angles_come_back_in_their_own_units(lab):
    random = np.random.default_rng(0)
    table = designs.walk(0, 500).assign(
        size=np.exp(random.uniform(0, 5, 500)),
        angle=random.uniform(0, 360, 500),
        lon=random.uniform(-90, 90, 500),
        lat=random.uniform(10, 60, 500),
    )
    table["y"] = np.log(table["size"]) + np.sin(np.radians(table.angle)) + table.lat / 20
    table["y"] += table.index / 250 + 0.01 * table.x
    settings = {"log": ["size"], "periodic": ["angle:360"], "sphere": ["lon", "lat"]}
    model = Regressor(target="y", **settings).fit(table)
    inputs = by_name(inspected(lab, model))
    for name, effect in {
        "size": np.log,
        "angle": lambda v: np.sin(np.radians(v)),
        "lat": lambda v: v / 20,
        "date": lambda v: v / 86400 / 250,
    }.items():
        assert np.ptp(inputs[name]["effect"] - effect(np.array(inputs[name]["values"]))) < 0.05
    assert "effects-1" in pictures(model.report(lab.path()).parent)


def test_the_page_has_each_part_and_names_stay_text(lab):
    name = '<script>alert("$x$")</script>'
    table = designs.subjects(1, 30, 8)[0].rename(columns={"dose": name, "age": "=age"})
    model = Regressor(target="y").fit(table)
    model.save(path := lab.folder / "doses.h5")
    kernsieve("report", path)
    folder = lab.folder / "doses-report"
    page = (folder / "index.html").read_text()
    assert pictures(folder) == {"predictions-1", "residuals-1", "coverage-1", "effects-1", "map-1"}
    assert "for a new group of rows that share =age" in page and "Sobol, total" in page
    assert "<script" not in page + model._repr_html_() and "&lt;script&gt;" in page
    assert '"\'=age"' in (folder / "inputs.csv").read_text()
    assert model.report(lab.folder / "other").read_text() == page
    assert f"{model.held_out_error_:.4g} for a new" in model._repr_mimebundle_()["text/html"]
    assert "Regressor" in Regressor()._repr_html_()


def test_classes_get_their_curves(lab):
    from kernsieve.report.model.checks import _roc

    x = normal(0, 600, 2)
    scores = x + normal(1, 600, 2)
    for classes in scores[:, 0] > 0, np.c_[scores, np.zeros(600)].argmax(1):
        model = Classifier().fit(x, classes)
        assert {"roc", "calibration", "map-2"} <= pictures(model.report(lab.path()).parent)
    rows = np.reshape(inspected(lab, model)["held_out_rows"], (-1, 5))
    assert np.mean(rows[:, 2:].argmax(1) != rows[:, 1]) == pytest.approx(model.held_out_error_)
    is_true, probabilities = rows[:, 1] == 0, rows[:, 2].round(1)
    false, true = _roc(is_true, probabilities)
    area = np.diff(false) @ (true[1:] + true[:-1]) / 2
    assert area == pytest.approx(roc_auc_score(is_true, probabilities))


def test_other_models_get_what_they_hold(lab):
    x = normal(0, 200, 2)
    plain = Regressor("rff_klms").partial_fit(x, x[:, 0])
    assert pictures(plain.report(lab.path()).parent) == {"effects-1", "map-1"}
    plain.save(path := lab.path(".h5"))
    with h5py.File(path) as file:  # it keeps no rows for the report
        assert "diagnostics" not in file
    assert pictures(Regressor().fit(x[:, :1], np.ones(200)).report(lab.path()).parent)
    series = Regressor(embed=2).fit(np.sin(np.arange(300) / 3) + 0.1 * normal(1, 300))
    assert list(series.held_out_errors_) == ["time"]
    assert "coverage-1" in pictures(series.report(lab.path()).parent)


def test_every_released_model_is_inspected():
    from kernsieve.report.model.inspection import Inspection, is_model

    paths = [path for path in (Path(__file__).parent / "released").rglob("*.h5") if is_model(path)]
    assert len(paths) > 5
    for path in paths:
        model = Inspection(load(path)._model.inspect())
        assert np.isfinite(np.array(model.inputs[0]["effect"], float)).all(), path


def test_a_report_replaces_only_a_report(lab):
    Regressor().fit(normal(0, 30, 1), normal(1, 30)).save(path := lab.path(".h5"))
    (lab.folder / "index.html").write_text("mine")
    assert "not from an earlier" in complaint(kernsieve("report", path, "-o", lab.folder, status=2))
    assert "one model" in complaint(kernsieve("report", path, path, status=2))
    assert (lab.folder / "index.html").read_text() == "mine"
