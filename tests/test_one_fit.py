"""A study's model is that of `fit`, and `info` shows how `fit` would read a table."""

import re

import h5py
import numpy as np
import oracles
import pandas as pd
import pytest
from harness import assert_same_bits, complaint, kernsieve, sets
from table_files import columns_file, fit, named, write


@pytest.mark.parametrize(
    ("learner", "rows", "task"),
    [
        ("auto", 120, "regression"),
        ("auto", 1100, "regression"),
        ("auto", 120, "classification"),
        ("greedy", 700, "classification"),
        ("rff_klms", 700, "classification"),
    ],
)
def test_a_kept_model_answers_as_a_fitted_one(lab, learner, rows, task):
    x, y = oracles.wavy(0, rows, inputs=2)
    table = columns_file(lab, **named("x", x), y=y if task == "regression" else 1 * (y > 0))
    study = {
        "problem": {"name": "table", "file": str(table), "train": 1.0, "task": task},
        "learners": learner,
        "record": {"models": True, "metrics": ["support_vectors"]},
    }
    options = ["--interval", 0.9, "--std"] if task == "regression" else ["--probabilities"]
    expected = kernsieve("predict", fit(lab, table, learner=learner, task=task), table, *options)
    for ranks in 1, 2:
        results = lab.run(study, "--ranks-per-trial", ranks, ranks=ranks)
        found = kernsieve("predict", lab.out / "models/config_0.h5", table, *options)
        assert found.stdout == expected.stdout
    plain = lab.run(study | {"record": {"metrics": ["support_vectors"]}})
    assert_same_bits(
        *({key: own[key] for key in ("support_vectors", "sigma_used")} for own in (plain, results))
    )


def line_of(model, start):
    return [line for line in kernsieve("info", model).stdout.splitlines() if start in line]


@pytest.mark.parametrize("learner", ["auto", "greedy", "rff_klms"])
@pytest.mark.parametrize("embed", ["none", 3])
def test_a_kept_model_has_the_error_and_the_history_of_a_fitted_one(lab, learner, embed):
    x, y = oracles.wavy(0, 150, inputs=2)
    table = columns_file(lab, **named("x", x), y=y + np.sin(np.arange(150) / 3))
    keys = {"train": 0.75, "embed": embed}
    fitted = fit(lab, table, learner=learner, **keys)
    problem = {"name": "table", "file": str(table)} | keys
    for ranks in 1, 2:
        study = {"problem": problem, "learners": learner, "record": {"models": True}}
        lab.run(study, "--ranks-per-trial", ranks, ranks=ranks)
        kept = lab.out / "models/config_0.h5"
        assert line_of(kept, "RMSE") == line_of(fitted, "RMSE") != []
        if embed != "none":
            with h5py.File(kept) as own, h5py.File(fitted) as other:
                assert np.array_equal(own["state/history"], other["state/history"])


def test_a_generated_series_names_its_baseline(lab):
    problem = {"name": "mackey_glass", "samples": 100}
    results = lab.run({"problem": problem, "learners": "auto", "record": {"models": True}})
    (line,) = line_of(lab.out / "models/config_0.h5", "the mean gives")
    assert float(line.split()[-1]) ** 2 == pytest.approx(results["baseline_mse"].item(), rel=1e-4)


@pytest.mark.parametrize("part", ["link", "geometry"])
def test_a_model_that_lacks_a_stage_is_refused(lab, part):
    x, y = oracles.wavy(1, 80, inputs=2)
    model = fit(lab, table := columns_file(lab, **named("x", x), y=np.exp(2 * y)))
    with h5py.File(model, "r+") as file:
        del file[part]
    assert "is damaged" in complaint(kernsieve("predict", model, table, status=2))


FRAME = pd.DataFrame(
    {
        "id": range(60),
        "size": np.where(np.arange(60) == 7, -9999, np.arange(60) % 7),
        "colour": ["red", "blue", None] * 20,
        "day": pd.date_range("2020-01-01", periods=60).strftime("%d/%m/%Y"),
        "same": 1,
        "y": np.arange(60) % 4,
    }
)


def schema_of(table, **settings):
    lines = kernsieve("info", table, *sets(settings)).stdout.splitlines()
    return dict(line.strip().split(": ", 1) for line in lines if ": " in line), lines[-1]


def test_info_shows_the_guesses_of_fit(lab):
    found, last = schema_of(table := write(lab, FRAME.to_csv(index=False, sep=";")))
    assert found["Format"].startswith("semicolon-separated, a header")
    assert found["id"] == "left out as an identifier  [use=id]"
    assert found["colour"].startswith("2 categories (blue, red), with 20 missing")
    assert found["day"].startswith("dates with the day first, a weekly cycle  [date_order=")
    assert found["y"].startswith("the target, numbers")
    assert found["Left out as constant"] == "same"
    assert found["Inputs with far values, which are learnt apart from the others"] == "size"
    fit(lab, table)
    inputs, rows = re.search(r"from (\d+) inputs .* on (\d+) rows", lab.done.stderr).groups()
    assert f" {rows} rows of {inputs} inputs" in last


def test_each_setting_that_info_names_changes_its_guess(lab):
    table = write(lab, FRAME.to_csv(index=False))
    before, _ = schema_of(table)
    for column in FRAME:
        key, value = before[column].removesuffix("]").split()[-1].removeprefix("[").split("=")
        assert schema_of(table, **{key: value})[0][column] != before[column]


def test_info_offers_only_settings_that_work(lab):
    table = write(
        lab, FRAME.assign(day=pd.date_range("2020-01-01", periods=60)).to_csv(index=False)
    )
    assert schema_of(table)[0]["day"].endswith("  [categorical=day]")
    assert "[" not in schema_of(table, categorical="size")[0]["size"]
    found, _ = schema_of(table, embed=3)
    assert "[" not in found["colour"] and found["size"].endswith("[exogenous=size]")


def test_info_follows_the_learner(lab):
    table = columns_file(lab, x=np.arange(100) % 9, late=np.arange(100) // 50, y=np.arange(100) % 4)
    assert schema_of(table, learner="window_krls", train=0.5)[0]["Left out as constant"] == "late"
    assert "two classes" in kernsieve("info", table, "--set", "learner=pegasos", status=2).stderr


def test_info_reads_hdf5_tables_and_names_cells_that_fit_would_refuse(lab):
    FRAME[["size", "y"]].to_hdf(path := lab.path(".h5"), key="frame")
    assert schema_of(path)[0]["size"].startswith("numbers")
    done = kernsieve("info", write(lab, "a,y\n1,1\n2,2\n3x,3\n4,4\n"), status=2)
    assert "  a: numbers" in done.stdout and "line 4" in done.stderr
    model = fit(lab, path, learner="krls")
    assert "only with a table" in complaint(kernsieve("info", model, "--set", "na=gap", status=2))
