"""The files that each release wrote open whole, and go on as they would have."""

import json
import pickle
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
import schema
import yaml
from harness import HASWELL, ROOT, assert_same_bits, kernsieve, numerics_version, read
from kernsieve import load

RELEASES = sorted(path.parent for path in (ROOT / "tests" / "released").glob("*/models"))
MODELS = [path for release in RELEASES for path in sorted(release.glob("models/*.h5"))]
FOLDERS = [path for release in RELEASES for path in sorted(release.glob("merged/*"))]

PICKLES = [path for release in RELEASES for path in sorted(release.glob("pickles/*.pickle"))]

pytestmark = pytest.mark.usefixtures("recorded_blas")


def name_of(path):
    return f"{path.parent.parent.name}/{path.stem}"


def has_changed(path, learner):
    """Whether a change to the learner's bits has been announced since the file was written."""
    with h5py.File(path) as file:
        listed = file.attrs.get("learner_versions", b"").decode()
    stored = dict(entry.split("=") for entry in listed.split("; ") if entry)
    return int(stored.get(learner, 1)) != numerics_version(learner)


def upgraded(lab, study):
    """The study file, after the steps that the changelog gives."""
    contents = yaml.safe_load(study.read_text())
    for learner in contents["learners"]:
        if isinstance(learner, dict) and learner["name"] == "rff_rls":
            learner["forgetting_rule"] = "to_prior"
    if study.stem == "misread":
        contents["problem"]["read_as"] = 2
    return lab.study(contents)


def with_data(release):
    return {**HASWELL, "KERNSIEVE_DATA": str(release)}


def unchanged_configs(folder):
    learners = read(folder)["learner"].astype(str)
    return np.array([not has_changed(folder / "results.h5", name) for name in learners])


@pytest.mark.parametrize("model", MODELS, ids=name_of)
def test_a_model_predicts_and_streams_on(lab, model):
    schema.check(model, "model")
    answers = json.loads((model.parent / "answers.json").read_text())[model.stem]
    rows = model.parent.parent / answers["rows"]
    as_then = ["--set", "comments=true"] * (model.stem == "misread")
    assert kernsieve("predict", model, rows, *as_then).stdout == answers["predict"]
    for options, expected in answers.get("further", {}).items():
        assert kernsieve("predict", model, rows, *as_then, *options.split()).stdout == expected, (
            options
        )
    if "stream" not in answers:
        return
    copy = lab.path(".h5")
    kernsieve("stream", "--model", model, "-o", copy, input="")
    stored, rewritten = read(model), read(copy)
    request = list(stored.pop("request", []))  # which may gain a setting whose default has changed
    stored.pop("request_item", None)
    assert list(rewritten.get("request", []))[: len(request)] == request
    # Nothing restarts now, and a classifier's rows become the factors of its probabilities.
    retired = ("state/race_", *["state/calibration"] * ("state/factors" in rewritten))
    stored = {name: values for name, values in stored.items() if not name.startswith(retired)}
    assert_same_bits(stored, {name: rewritten[name] for name in stored})
    for options, expected in answers.get("further", {}).items():
        assert kernsieve("predict", copy, rows, *options.split()).stdout == expected, options
    found = kernsieve("stream", "--model", copy, input=rows.read_text()).stdout
    with h5py.File(model) as file:
        learner = file.attrs["learner"].decode()
    if has_changed(model, learner):
        assert np.array(found.split(), float) == pytest.approx(
            np.array(answers["stream"].split(), float), rel=1e-7, nan_ok=True
        )
    else:
        assert found == answers["stream"]


@pytest.mark.parametrize("folder", FOLDERS, ids=name_of)
def test_a_stored_study_resolves_to_the_same_runs(lab, folder):
    schema.check(folder / "results.h5", "results")
    env = with_data(folder.parent.parent)
    stored, kept = read(folder), unchanged_configs(folder)
    for study in (
        folder / "results.h5",
        upgraded(lab, folder.parent.parent / f"{folder.name}.yaml"),
    ):
        again = lab.run(study, env=env)
        for name in ("config_key", "label"):
            assert again[name].tolist() == stored[name].tolist()
        for name in stored:
            if name.startswith("snapshots/"):
                if kept[int(name.split("/")[1].removeprefix("config_"))]:
                    assert again[name].tobytes() == stored[name].tobytes(), name
            elif stored[name].ndim > 1 and not name.endswith("_seconds"):
                assert again[name][kept].tobytes() == stored[name][kept].tobytes(), name


@pytest.mark.parametrize("folder", FOLDERS, ids=name_of)
def test_a_study_grows_without_recomputing(lab, folder):
    out, stored, kept = shutil.copytree(folder, lab.path()), read(folder), unchanged_configs(folder)
    assert json.loads(kernsieve("status", out, "--json").stdout)["state"] == "complete"
    study = upgraded(lab, folder.parent.parent / f"{folder.name}.yaml")
    words = "--set", "trials=3", *["--drop-stale"] * (not kept.all())
    grown = lab.run(study, *words, out=out, env=with_data(folder.parent.parent))
    assert f"Computing {len(kept) + 2 * np.sum(~kept)} of {3 * len(kept)} runs" in lab.done.stderr
    assert stored.keys() <= grown.keys()
    for name in stored:
        if stored[name].ndim > 1 and not name.startswith("snapshots/"):  # timings too
            assert grown[name][kept, :2].tobytes() == stored[name][kept].tobytes(), name


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_parts_merge(lab, release):
    out = shutil.copytree(release / "unmerged", lab.path())
    assert json.loads(kernsieve("status", out, "--json").stdout)["state"] == "unmerged"
    kernsieve("merge", out)
    stored, merged = read(release / "merged" / "mixed"), read(out)
    assert_same_bits(stored, {name: merged[name] for name in stored})
    kernsieve("diff", out, release / "merged" / "mixed")


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_stopped_study_resumes(lab, release):
    out = shutil.copytree(release / "unmerged", lab.path())
    min(out.glob("parts/*")).unlink()
    before = json.loads(kernsieve("status", out, "--json").stdout)
    assert 0 < before["missing"] < before["runs"]
    is_current = unchanged_configs(release / "merged" / "mixed").all()
    study, env = upgraded(lab, release / "mixed.yaml"), with_data(release)
    lab.run(study, *["--drop-stale"] * (not is_current), out=out, env=env)
    if is_current:
        assert f"Computing {before['missing']} of" in lab.done.stderr
    kernsieve("verify", out, env=env)


def test_nominal_numbers_stay_as_the_first_release_read_them(lab):
    release = ROOT / "tests" / "released" / "0.1.0"
    env = with_data(release)
    stored, study = release / "nominal" / "results.h5", release / "nominal.yaml"
    kernsieve("verify", stored, env=env)
    upgrade = ["--set", "problem.use=k", "--set", "problem.task=regression"]
    old, kept, new = read(stored.parent), lab.run(study, *upgrade), lab.run(study)
    assert old["config_key"] == kept["config_key"] != new["config_key"]


def test_runs_on_a_misread_table_do_not_mix_with_new_ones(lab):
    release = ROOT / "tests" / "released" / "format-2"
    env = with_data(release)
    same_key = lab.study(
        {
            "problem": {
                "name": "table",
                "file": "misread.csv",
                "target": "a",
                "ignore": ["lap"],
                "categorical": ["code"],
            },
            "learners": "klms",
        }
    )
    lab.run(same_key, "--set", "problem.read_as=2", env=env)
    assert "stale runs" in kernsieve("run", same_key, "-o", lab.out, env=env, status=2).stderr


@pytest.mark.parametrize("path", PICKLES, ids=name_of)
def test_a_pickled_estimator_predicts_and_learns_on(path):
    estimator = pickle.loads(path.read_bytes())
    answers = json.loads((path.parent / "answers.json").read_text())[path.stem]
    rows = pd.read_csv(path.parent.parent / "dated-more.csv")
    np.testing.assert_array_equal(estimator.predict(rows), answers["predict"])
    if "learnt" in answers:
        np.testing.assert_array_equal(estimator.partial_fit(rows).predict(rows), answers["learnt"])


def test_a_loaded_model_has_the_settings_that_it_was_fitted_with():
    [path] = (path for path in MODELS if name_of(path).endswith("format-2/rff_rls"))
    assert load(path).get_params()["forgetting_rule"] == "to_prior"
