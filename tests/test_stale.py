"""Runs of different builds never mix, and a damaged result file is no dead end."""

import re
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from harness import (
    ROOT,
    assert_same_bits,
    command,
    complaint,
    kernsieve,
    read,
    start,
    status,
)

STUDY = """
trials: 3
problem: {name: friedman, samples: 300, test_samples: 50}
learners: [{name: klms, step_size: [0.1, 0.2]}, {name: greedy, max_steps: 30}, rff_ridge]
record: {snapshot: true}
"""
MORE = ("--set", "trials=4")


def as_from_another_build(folder, changed_config=None, step=0):
    (folder / ".plan.h5").unlink()
    with h5py.File(folder / "results.h5", "r+") as file:
        file.attrs["source_digest"] = np.bytes_("0123456789abcdef")
        if changed_config is not None:
            errors = file["test_mse"][changed_config]
            column = np.flatnonzero(np.isfinite(errors[0]))[step]
            errors[:, column] = np.nextafter(errors[:, column], np.inf)
            file["test_mse"][changed_config] = errors


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_another_build_that_agrees_adds_its_runs(lab):
    lab.run(STUDY)
    as_from_another_build(lab.out)
    grown = lab.run(STUDY, *MORE, out=lab.out, ranks=2)
    assert "Another build" in lab.done.stderr
    assert "Computing 4 of 16" in lab.done.stderr
    with h5py.File(lab.out / "results.h5") as file:
        other, own = file.attrs["source_digest"].decode().split("; ")
    assert other == "0123456789abcdef"
    assert f"source_digest: {own}\n" in kernsieve("--version").stdout
    lab.run(STUDY, "--set", "trials=5", out=lab.out)
    assert "Another build" not in lab.done.stderr
    assert_same_bits(grown, lab.run(STUDY, *MORE))


@pytest.mark.parametrize(
    ("config", "step", "learner", "runs"),
    [
        (0, 0, "klms", 6),
        (1, 40, "klms", 6),
        (2, 20, "greedy", 3),
        (3, 0, "rff_ridge", 3),
        (None, 0, "greedy", 3),
    ],
)
def test_a_stale_learner_is_refused_and_then_recomputed_alone(lab, config, step, learner, runs):
    before, out, study = lab.run(STUDY), lab.out, lab.study(STUDY)
    if config is None:
        with h5py.File(out / "results.h5", "r+") as file:
            file.attrs["learner_versions"] = np.bytes_("klms=1; greedy=0")
        assert "learner_versions" in kernsieve("verify", out).stderr
    else:
        as_from_another_build(out, config, step)
    files = contents(out)
    for words in (["run"], ["run", *MORE], ["run", "--task", "1/2"], ["submit", "--dry-run"]):
        message = complaint(kernsieve(*words, study, "-o", out, status=2))
        assert f"stale runs of {learner} (" in message
        assert message.count("; ") == 0
        assert "--drop-stale" in message
    assert contents(out) == files
    after = lab.run(STUDY, *MORE, "--drop-stale", out=out)
    assert f"Computing {runs + 4} of 16" in lab.done.stderr
    assert f"Dropped 3 runs of '{learner}" in lab.done.stderr
    assert (out / "results.old-1.h5").read_bytes() == files[out / "results.h5"]
    kept = before["learner"] != learner.encode()
    assert after["train_seconds"][kept, :3].tobytes() == before["train_seconds"][kept].tobytes()
    assert_same_bits(after, lab.run(STUDY, *MORE))


def test_a_long_run_is_checked_by_its_start(lab):
    """Its estimate is above a second, so only its first records are recomputed."""
    study = "{problem: {name: friedman, samples: 60000, test_samples: 9}, learners: klms}"
    lab.run(study)
    as_from_another_build(lab.out, 0, step=-1)
    lab.run(study, out=lab.out)
    as_from_another_build(lab.out, 0, step=5)
    assert "stale" in complaint(kernsieve("run", lab.study(study), "-o", lab.out, status=2))


@pytest.mark.parametrize("is_merged", [True, False])
@pytest.mark.parametrize(
    ("change", "computed", "dropped"),
    [
        ("trials=2", "0 of 8", "1 run of 'greedy'"),
        ("learners.step_size=[0.2,0.3]", "3 of 12", "3 runs of 'klms step_size=0.1'"),
        ("seed=1", "12 of 12", "3 runs of 'rff_ridge'"),
    ],
)
def test_runs_that_the_study_no_longer_lists_are_dropped(lab, is_merged, change, computed, dropped):
    study, out = lab.study(STUDY), lab.path()
    kernsieve("run", study, "-o", out, *([] if is_merged else ["--task", "1/1"]))
    old = {data for path, data in contents(out).items() if not path.name.startswith(".")}
    found = lab.run(study, "--set", change, "--drop-stale", out=out)
    assert f"Computing {computed}" in lab.done.stderr
    assert f"Dropped {dropped}" in lab.done.stderr
    assert {data for path, data in contents(out).items() if ".old-1" in str(path)} <= old
    assert len(list(out.glob("*.old-1*"))) == 1
    assert_same_bits(found, lab.run(study, "--set", change))


def test_every_choice_of_a_learner_is_checked(lab):
    steps = [0.01 * k for k in range(1, 11)]
    study = {
        "problem": {"name": "friedman", "samples": 17000, "test_samples": 9},
        "learners": [{"name": "norma", "step_size": steps}, {"name": "norma", "loss": "huber"}],
    }
    lab.run(study)
    as_from_another_build(lab.out, 10)
    assert "loss=huber" in complaint(kernsieve("run", lab.study(study), "-o", lab.out, status=2))


def test_every_large_greedy_run_of_the_first_release_is_checked(lab):
    study = lab.study(
        "{trials: 3, problem: {name: friedman, samples: 90000, test_samples: 9}, "
        "learners: {name: greedy, max_steps: 20}}"
    )
    lab.run(study)
    (lab.out / ".plan.h5").unlink()
    with h5py.File(lab.out / "results.h5", "r+") as file:
        del file.attrs["source_digest"]
        file["train_mse"][0, 2, -1] *= 2
    assert "trial 2" in complaint(kernsieve("run", study, "-o", lab.out, status=2))


def test_the_first_release_is_not_trusted_for_runs_that_it_adds_later(lab):
    lab.run(STUDY)
    with h5py.File(lab.out / "results.h5", "r+") as file:
        del file.attrs["source_digest"]
    lab.run(STUDY, out=lab.out)
    with h5py.File(lab.out / "results.h5", "r+") as file:
        file["test_mse"][2] = 2 * file["test_mse"][2]
    assert "greedy" in complaint(kernsieve("run", lab.study(STUDY), "-o", lab.out, status=2))


def test_two_builds_do_not_work_in_one_folder_at_once(lab):
    study, out = (
        lab.study("{problem: {name: friedman, samples: 2000000}, learners: klms}"),
        lab.path(),
    )
    with start(study, out) as process:
        process.stderr.readline()
        with h5py.File(out / ".plan.h5", "r+") as file:
            file.attrs["source_digest"] = np.bytes_("0123456789abcdef")
        assert "another build" in complaint(kernsieve("run", study, "-o", out, status=2))


def test_a_merge_refuses_builds_that_nothing_has_compared(lab):
    lab.run(STUDY)
    out = lab.out
    kernsieve("run", lab.study(STUDY), "-o", out, *MORE, "--task", "1/1")
    with h5py.File(out / "results.h5", "r+") as file:
        file.attrs["source_digest"] = np.bytes_("0123456789abcdef")
    assert "several builds" in complaint(kernsieve("merge", out, status=2))
    lab.run(STUDY, *MORE, out=out)
    assert "Computing 0 of 16" in lab.done.stderr


def test_a_build_is_known_by_its_sources(lab, require):
    require(shutil.which("git"), "git")
    tree = lab.path()
    (tree / "src").mkdir(parents=True)
    (tree / "src" / "old.c").write_text("int one;")
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=a", "-c", "user.email=a", "commit", "-m", "a"],
    ):
        subprocess.run(["git", *words], cwd=tree, check=True, capture_output=True)

    def identity():
        out, template = lab.path(), lab.path()
        template.write_text("${COMMIT} ${SOURCE_DIGEST}")
        defined = [f"-DSOURCE={tree}", f"-DTEMPLATE={template}", f"-DOUTPUT={out}"]
        subprocess.run(["cmake", *defined, "-P", ROOT / "cmake" / "BuildInfo.cmake"], check=True)
        return out.read_text().split()

    commit, digest = identity()
    (tree / "notes.txt").write_text("not a source")
    assert identity() == [commit, digest]
    (tree / "src" / "new.c").write_text("int two;")
    untracked = identity()
    (tree / "src" / "new.c").write_text("int three;")
    assert untracked[0] == identity()[0] == f"{commit}-dirty"
    assert len({digest, untracked[1], identity()[1]}) == 3


def flip(path, place):
    data = bytearray(path.read_bytes())
    data[place] ^= 4
    path.write_bytes(data)
    return bytes(data)


def flip_in(path, dataset, chunk=0):
    with h5py.File(path) as file:
        place = file[dataset].id.get_chunk_info(chunk).byte_offset
    return flip(path, place + 3)


@pytest.mark.parametrize(
    ("dataset", "chunk", "lost"),
    [
        ("test_mse", 1, 50),
        ("label", 0, 0),
        ("sigma", 0, 0),
        ("trial", 0, 0),
        ("config_key", 0, 200),
        ("snapshots/config_1/centres", 0, 1),
    ],
)
@pytest.mark.parametrize("first", ["run", "merge", "task"])
def test_a_flipped_bit_costs_only_the_runs_that_it_spoils(lab, dataset, chunk, lost, first):
    study = lab.study(
        "{trials: 100, problem: drifting_sine, learners: [lms, qklms], "
        "record: {every: 1, snapshot: true, metrics: [test_mse, train_seconds]}}"
    )
    before, out = lab.run(study), lab.out
    damaged = flip_in(out / "results.h5", dataset, chunk)
    found = status(out)
    assert (found["missing"], found["damaged_results"]) == (lost, True)
    assert found["state"] == ("stopped" if lost else "unmerged")
    if first == "task":
        kernsieve("run", study, "-o", out, "--task", "1/1")
    if first != "run":
        subprocess.run(command("merge", out), capture_output=True, check=False)
    after = lab.run(study, out=out)
    assert (out / "results.old-1.h5").read_bytes() == damaged
    assert_same_bits(before, after)
    assert np.any(before["train_seconds"] != after["train_seconds"], axis=2).sum() == lost
    assert status(out)["state"] == "complete"


@pytest.mark.parametrize("name", ["results.h5", ".plan.h5"])
def test_no_flipped_bit_is_a_dead_end(lab, name):
    expected, sound = lab.run(STUDY, *MORE), lab.path()
    lab.run(STUDY, out=sound)
    size = (sound / name).stat().st_size
    for place in [0, 20, *np.random.default_rng(0).integers(size, size=40)]:
        out = shutil.copytree(sound, lab.path())
        flip(out / name, place)
        env = {"ASAN_OPTIONS": "detect_leaks=0"}  # HDF5 leaks on errors
        kernsieve("run", lab.study(STUDY), "-o", out, env=env)
        kernsieve("run", lab.study(STUDY), "-o", out, *MORE, env=env)
        assert_same_bits(read(out), expected)


def test_damage_in_any_kind_of_metadata_is_mended(lab):
    expected, sound = lab.run(STUDY), lab.out
    places = {}
    signatures = rb"OHDR|OCHK|BTHD|BTLF|FRHP|FHDB|FSHD|FAHD|FADB"
    for found in re.finditer(signatures, (sound / "results.h5").read_bytes()):
        places.setdefault(found[0], []).append(found.start() + 10)
    assert len(places) >= 6
    for place in (place for each in places.values() for place in each[:8]):
        out, env = shutil.copytree(sound, lab.path()), {"ASAN_OPTIONS": "detect_leaks=0"}
        flip(out / "results.h5", place)
        kernsieve("run", lab.study(STUDY), "-o", out, env=env)
        assert_same_bits(read(out), expected)
