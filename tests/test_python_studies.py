"""Studies and their results from Python, against the command and h5py."""

import os
import re
import signal
import threading
import time

import harness
import numpy as np
import pytest
import xarray as xr
from kernsieve import open_results, run, tidy

STUDY = {
    "title": "Größe 😀",
    "trials": 3,
    "problem": {"name": "drifting_sine", "samples": 40},
    "learners": [
        {"name": "klms", "sigma": [0.3, 1.5], "step_size": [0.1, 0.5]},
        {"name": "rff_klms", "sigma": [1.5, "auto"], "features": 20},
        {"name": "greedy", "sigma": 0.3, "max_steps": 5},
    ],
    "record": {"every": 4},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    lab = harness.Lab(tmp_path_factory.mktemp("study"))
    lab.run(STUDY)
    return lab.out


def test_run_gives_the_commands_bits_and_resumes(folder, lab, capsys):
    run(STUDY, out := lab.path(), overrides={"trials": 2})
    results = run(lab.study(STUDY), out, threads=2)
    assert "Computing 7 of 21 runs" in capsys.readouterr().err
    harness.assert_same_bits(harness.read(out), harness.read(folder))
    assert np.array_equal(results.test_mse, harness.read(folder)["test_mse"], equal_nan=True)
    assert results.title == STUDY["title"]


def test_a_dict_takes_numpy_values_and_finds_tables_from_here(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    monkeypatch.setenv("PMIX_RANK", "0")
    (lab.folder / "größe.csv").write_text("x,höhe\n" + "".join(f"{i},{i**2}\n" for i in range(20)))
    problem = {"name": "table", "file": "größe.csv", "target": "höhe", "shuffle": np.False_}
    learner = {"name": "greedy", "sigma": np.array([1.0, 2.0]), "max_steps": range(2, 4)}
    results = run({"problem": problem, "learners": [learner]}, "-out")
    assert results.sel(problem_target="höhe", problem_shuffle=False).sizes["config"] == 4
    with pytest.raises(ValueError, match="--threads"):
        run({"problem": problem, "learners": [learner]}, "bad", threads=0)
    with pytest.raises(ValueError, match="'sigma'"):
        run({"problem": problem, "learners": [{"name": "klms", "sigam": 1}]}, "bad")


def test_ctrl_c_saves_and_the_study_resumes(lab, capsys):
    study = {
        "trials": 10**4,
        "problem": {"name": "drifting_sine", "samples": 2000},
        "learners": "klms",
    }
    out = lab.path()

    def interrupt():
        while not list(out.glob("parts/*.part")):
            time.sleep(0.02)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        run(study, out)
    assert "finished runs are saved" in capsys.readouterr().err
    with pytest.raises(TimeoutError):
        run(study, out, max_time=1)
    assert int(re.search(r"Computing (\d+)", capsys.readouterr().err)[1]) < 10**4


def test_selecting_by_parameter(folder):
    results, stored = open_results(folder), harness.read(folder)["test_mse"]

    def chosen(**wishes):
        found = results.sel(**wishes)
        rows = [list(results.config.values).index(label) for label in found.config.values.flat]
        assert np.array_equal(found.test_mse.squeeze(), stored[rows].squeeze(), equal_nan=True)
        return rows

    assert chosen(sigma=1.5) == [2, 3, 4]
    assert chosen(learner="klms", sigma=0.1 * 3) == [0, 1]
    assert chosen(sigma="auto") == [5]
    assert chosen(learner=["greedy", "rff_klms"]) == [6, 4, 5]
    assert chosen(sigma=slice(0, 1), learner="klms") == [0, 1]
    assert chosen(config=results.config.values[3]) == [3]
    assert chosen(config=results.learner == "greedy") == [6]
    assert results.sel(learner="greedy").test_mse.dims == ("trial", "step")
    assert results.sel(learner="klms").sel(step_size=0.5, step=40).test_mse.shape == (2, 3)
    with pytest.raises(KeyError, match=r"0\.3, 1\.5"):
        results.sel(sigma=2)


def test_xarrays_other_operations_work(folder):
    results = open_results(folder / "results.h5", metrics=["test_mse"])
    final, stored = results.test_mse.isel(step=-1), harness.read(folder)["test_mse"][..., -1]
    assert "support_vectors" not in results and (results.outcome == "finished").all()
    assert np.array_equal(final.where(results.learner == "klms", drop=True), stored[:4])
    assert final.groupby("learner").mean(...).sel(learner="klms") == pytest.approx(
        stored[:4].mean()
    )
    assert np.array_equal(final - final.sel(learner="greedy"), stored - stored[6])
    assert (final.sel(learner="klms") - final.sel(sigma=1.5)).shape == (2, 3)
    assert np.array_equal(final.sortby(final.mean("trial"))[0], stored[stored.mean(1).argmin()])
    assert np.array_equal(xr.concat([final[:2], final[2:]], "config").sel(sigma=1.5), stored[2:5])
    assert len(results.test_mse.mean("trial").plot.line(x="step")) == 7
    assert list(final.to_dataframe().reset_index().sigma[::3][:3]) == [0.3, 0.3, 1.5]
    assert "sigma" in repr(results) and results._repr_html_()


def test_a_derived_array_is_assigned_by_label(folder):
    results, stored = open_results(folder), harness.read(folder)["test_mse"]
    both = results.assign(twice=results.test_mse[::-1] * 2)
    np.testing.assert_array_equal(both.twice.sel(sigma=1.5), 2 * stored[2:5])
    part = both.sel(learner="klms")
    part["last"] = results.test_mse.isel(config=[1, 6], step=-1)
    assert np.array_equal(part["last"][1], stored[1, :, -1]) and part["last"][0].isnull().all()
    assert {"twice", "last", "sigma"} <= set(tidy(part)) and "twice" not in results


def test_a_tidy_frame_has_each_runs_own_steps(folder):
    frame = tidy(open_results(folder))
    assert len(frame) == 3 * (6 * 10 + 2) and frame.test_mse.notna().all()
    row = frame.query("learner == 'klms' and sigma == 1.5 and step_size == 0.5 and trial == 2")
    assert row.test_mse.iloc[-1] == harness.read(folder)["test_mse"][3, 2, -1]
    assert len(tidy(open_results(folder).test_mse.sel(learner="greedy"))) == 6
    assert len(tidy(open_results(folder).isel(step=[-1]))) == 3 * 7


def test_labels_select_and_a_tidy_frame_has_what_differs(lab):
    problems = [
        {"name": "peaks", "label": "Laser", "samples": [20, 30]},
        {"name": "dodd_series", "samples": 20},
    ]
    learners = [
        {"name": "klms", "label": "Ours", "sigma": [1, "auto"]},
        {"name": "rff_klms", "step_size": 0.3, "features": 20},
        "knlms",
    ]
    results = run(
        {"problems": problems, "learners": learners, "record": {"metrics": "test_mse"}}, lab.path()
    )
    assert results.sel(problem="Laser").equals(results.sel(problem="peaks"))
    assert results.sel(problem=["dodd_series", "Laser"], learner="Ours").sizes["config"] == 6
    with pytest.raises(KeyError, match="'Laser', 'dodd_series', 'peaks'"):
        results.sel(problem="laser")
    columns = set(tidy(results))
    assert {
        "learner",
        "problem_label",
        "sigma",
        "step_size",
        "problem_samples",
        "features",
        "test_mse",
    } < columns
    assert not {"kernel", "map", "correntropy", "ridge", "config_key", "planned_steps"} & columns
    assert "sigma" in tidy(results.sel(sigma=1, problem="dodd_series").test_mse)
    assert set(tidy(results, ["map"])) == columns | {"map"} < set(tidy(results, "all"))
    with pytest.raises(KeyError, match="sigam"):
        tidy(results, ["sigam"])


def test_a_tidy_frame_has_what_the_study_sets_and_no_empty_column(lab):
    learners = [
        {"name": "klms", "step_size": 0.123, "kernel": "matern32"},
        {"name": "rff_klms", "step_size": 0.123, "kernel": "matern32", "features": 7},
    ]
    problems = [{"name": name, "samples": 20} for name in ("drifting_sine", "dodd_series")]
    results = run({"problems": problems, "learners": learners}, lab.path())
    assert len(set(results.problem_noise_variance.values)) == 2  # both are defaults
    klms = results.sel(learner="klms")
    for each in results, klms, klms.test_mse.isel(step=[-1]):
        frame = tidy(each)
        assert set(frame.step_size) == {0.123} and set(frame.kernel) == {"matern32"}
        assert "problem_noise_variance" not in frame and frame.notna().any().all()
    assert "features" in tidy(results) and "features" in tidy(klms, ["features"])


def test_several_files(folder, lab):
    learners = [{"name": "greedy", "sigma": 0.3, "max_steps": 7}, {"name": "qklms"}]
    longer = lab.run({"problem": {"name": "drifting_sine", "samples": 50}, "learners": learners})
    both = open_results(folder, lab.out)
    final = both.test_mse.isel(step=-1)
    assert np.array_equal(final[:7], harness.read(folder)["test_mse"][..., -1])
    assert np.array_equal(final.sel(source=str(lab.out), trial=0), longer["test_mse"][:, 0, -1])
    assert len(set(both.config.values)) == 9 and both.sel(learner="greedy").sizes["config"] == 2
    assert (both.outcome.sel(learner="qklms") == ["finished", "missing", "missing"]).all()
    assert len(tidy(both)) == len(tidy(open_results(folder))) + len(tidy(open_results(lab.out)))


def test_released_results_open_together():
    folders = sorted((harness.ROOT / "tests/released").glob("*/merged/*"))
    sizes = [len(harness.read(folder)["label"]) for folder in folders]
    assert open_results(*folders).sizes["config"] == sum(sizes)


def test_several_outputs_are_named(folder, lab):
    (table := lab.path(".csv")).write_text(
        "x,u,v\n" + "".join(f"{i},{i},{-i}\n" for i in range(20))
    )
    problem = {"name": "table", "file": table, "targets": ["v", "u"]}
    results = run({"problem": problem, "learners": "klms"}, out := lab.path())
    expected = harness.read(out)["output_test_mse"][0, 0, 1]
    for each in (results, open_results(folder, out)):
        assert each.output_test_mse.sel(output="u", trial=0, problem="table") == expected
    assert list(tidy(results.output_test_mse).output) == ["v", "u"]


def test_bad_files(lab):
    with pytest.raises(FileNotFoundError):
        open_results(lab.path())
    with pytest.raises(ValueError, match="not a kernsieve results file"):
        open_results(lab.study(STUDY))
