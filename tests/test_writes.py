"""Whichever write fails, a published file is whole and nothing stored is lost."""

import shutil

import pytest
from harness import assert_same_bits, kernsieve, read, status
from write_failures import each_failure

STUDY = """
trials: 2
problem: {name: friedman, samples: 40, test_samples: 9}
learners: [{name: greedy, max_steps: 9}, rff_ridge]
record: {snapshot: true, metrics: [test_mse]}
"""


@pytest.fixture(autouse=True)
def _strace(require):
    require(shutil.which("strace"), "strace")


def test_plans_parts_and_results(lab):
    study = lab.study(STUDY)
    expected, plan = lab.run(study), read(lab.out / ".plan.h5")
    for out, done in each_failure(lab, lambda _: None, lambda out: ["run", study, "-o", out]):
        if (out / ".plan.h5").exists():
            assert_same_bits(read(out / ".plan.h5"), plan)
            assert status(out)["damaged_parts"] == 0
        if done.returncode == 0 or (out / "results.h5").exists():
            assert_same_bits(read(out), expected)


@pytest.mark.parametrize("name", ["results.h5", "partial.h5"])
def test_a_merge_keeps_its_parts(lab, name):
    study, unmerged = lab.study(STUDY), lab.path()
    expected = lab.run(study)
    kernsieve("run", study, "-o", unmerged, "--task", "1/1")
    words = ["--partial"] * (name == "partial.h5")
    for out, done in each_failure(
        lab, lambda out: shutil.copytree(unmerged, out), lambda out: ["merge", out, *words]
    ):
        if done.returncode == 0 or (out / name).exists():
            assert_same_bits(read(out / name), expected)
        assert status(out)["stored"] == 4


def test_dropping_runs_keeps_the_others(lab):
    study, words = lab.study(STUDY), ["--set", "trials=1", "--drop-stale", "--task", "1/1"]
    lab.run(study)
    old, original = lab.out, (lab.out / "results.h5").read_bytes()
    for out, _ in each_failure(
        lab, lambda out: shutil.copytree(old, out), lambda out: ["run", study, "-o", out, *words]
    ):
        assert [path.read_bytes() for path in out.glob("results*")] == [original]
        assert "Computing 0 of 2" in kernsieve("run", study, "-o", out, *words).stderr


@pytest.mark.parametrize("name", ["fit", "stream"])
def test_a_model_replaces_the_old_one_whole(lab, name):
    table, old, new = lab.path(".csv"), lab.path(".h5"), lab.path(".h5")
    table.write_text("x,y\n0,1\n1,3\n2,2\n")
    words = [
        name,
        *([table] if name == "fit" else []),
        "--set",
        "learner=krls",
        "--set",
        "sigma=1",
        "-o",
    ]
    kernsieve("fit", table, "-o", old)
    kernsieve(*words, new, input=table.read_text())

    def prepare(folder):
        folder.mkdir()
        shutil.copy(old, folder / "model.h5")

    for folder, done in each_failure(
        lab, prepare, lambda folder: [*words, folder / "model.h5"], input=table.read_text()
    ):
        found = (folder / "model.h5").read_bytes()
        assert found in [new.read_bytes(), *([old.read_bytes()] if done.returncode else [])]


def test_job_scripts(lab):
    study, out = lab.study(STUDY), lab.path()

    def words_for(_):
        shutil.rmtree(out / "slurm", ignore_errors=True)
        return ["submit", study, "-o", out, "--dry-run"]

    kernsieve(*words_for(None))
    expected = {path: path.read_text() for path in out.glob("slurm/*.sh")}
    for _, done in each_failure(lab, lambda _: None, words_for):
        found = {path: path.read_text() for path in out.glob("slurm/*.sh")}
        assert found.items() <= expected.items()
        assert done.returncode != 0 or found == expected
