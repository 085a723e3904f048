"""A long run goes on from where it was stopped or killed, with the bits of an undisturbed one."""

import random
import shutil
import subprocess
import time

import numpy as np
import pytest
from cluster import wait_for
from harness import (
    Lab,
    assert_same_bits,
    command,
    complaint,
    environment,
    kernsieve,
    read,
    start,
)
from write_failures import each_failure

ROWS = 20000


def study_of(learner, rows=ROWS):
    problem = {"name": "friedman", "samples": rows, "test_samples": 300}
    return {"problem": problem, "learners": learner, "record": {"snapshot": True}}


GREEDY = study_of({"name": "greedy", "max_steps": 800, "refit_ridge": 0.1}, ROWS // 2)
LONG_RUNS = {
    "greedy": GREEDY,
    "relaxed": study_of({"name": "relaxed", "epsilon": 2.2}, ROWS // 2),
    "relaxed_greedy": study_of({"name": "relaxed_greedy", "epsilon": 1, "max_steps": 500}),
    "rff_ridge": study_of({"name": "rff_ridge", "features": 1300}),
    "auto": study_of({"name": "auto", "max_steps": 500}, ROWS // 5),
    "patches": study_of({"name": "patches", "ridge": 0.1}, 3 * ROWS),
    "tuned": study_of({"name": "greedy", "max_steps": 150, "tune": True}, ROWS // 5),
    "interpolation": study_of({"name": "interpolation", "ridge": 0.1}, 4500),
    "klms": study_of("klms", 2 * ROWS),
}


def slice_of(study, out, seconds, ranks=0):
    team = ["--ranks-per-trial", ranks] * (ranks > 1)
    done = subprocess.run(
        command("run", study, "-o", out, "--max-time", f"{seconds:.3f}s", *team, ranks=ranks),
        env=environment(ranks),
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 75), done.stderr
    assert "checkpoint of" not in done.stderr
    return done


@pytest.mark.parametrize("name", LONG_RUNS)
def test_slices_on_changing_teams(lab, name):
    study, out = lab.study(LONG_RUNS[name]), lab.path()
    expected, log, seconds = lab.run(study), "", 0.06
    for ranks in [0, 3, 0, 2] * 10:
        done = slice_of(study, out, seconds, ranks)
        log, seconds = log + done.stderr, 1.3 * seconds
        if done.returncode == 0:
            break
    assert "Resuming" in log
    assert not (out / "checkpoints").exists()
    assert_same_bits(read(out), expected)


def stop_once(lab, study):
    """The study, its results, and a folder with a checkpoint of it."""
    study, out, seconds = lab.study(study), lab.path(), 0.07
    while not list(out.glob("checkpoints/*/index")):
        assert slice_of(study, out, seconds).returncode == 75
        seconds *= 1.3
    return study, lab.run(study), out


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    return stop_once(Lab(tmp_path_factory.mktemp("stopped")), GREEDY)


@pytest.mark.parametrize("damage", ["bit", "truncate", "remove"])
@pytest.mark.parametrize("which", ["index", "piece"])
def test_a_damaged_checkpoint_is_named(lab, stopped, which, damage):
    study, expected, original = stopped
    out = shutil.copytree(original, lab.path())
    files = [
        path for path in out.glob("checkpoints/*/*") if (path.name == "index") == (which == "index")
    ]
    path = max(files, key=lambda path: path.stat().st_size)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data if damage == "bit" else path.read_bytes()[:-9])
    if damage == "remove":
        path.unlink()
    assert_same_bits(lab.run(study, out=out), expected)
    assert "Resuming" not in lab.done.stderr
    if (which, damage) != ("index", "remove"):  # as after a kill within the first write
        assert "checkpoint of 'greedy" in complaint(lab.done)
        assert path.parent.name in complaint(lab.done)


def checkpoint_in(out):
    return {path.name: path.read_bytes() for path in out.glob("checkpoints/*/*")}


def test_a_failed_write_leaves_the_checkpoint_before(lab, require):
    require(shutil.which("strace"), "strace")
    study, expected, original = stop_once(lab, study_of("klms", 2 * ROWS))
    warnings = 0
    for out, done in each_failure(
        lab,
        lambda out: shutil.copytree(original, out),
        lambda out: ["run", study, "-o", out, "--max-time", "0.12s"],
        statuses=(0, 1, 75),
    ):
        if "the checkpoint of" in done.stderr:
            warnings += 1
        if not checkpoint_in(out).items() >= checkpoint_in(original).items():
            assert_same_bits(lab.run(study, out=out), expected)
            assert "Resuming" in lab.done.stderr or done.returncode != 75
    assert warnings >= 3


def test_one_rank_that_cannot_write_leaves_the_checkpoint_before(lab, stopped):
    study, expected, original = stopped
    out = shutil.copytree(original, lab.path())
    (index,) = out.glob("checkpoints/*/index")
    before = index.read_bytes()
    words = ["run", study, "-o", out, "--ranks-per-trial", 2, "--max-time", "0.2s"]
    limited = ["prlimit", "--fsize=100000", *command(*words)]
    done = subprocess.run(
        [*command(*words, ranks=1), ":", "-n", "1", *limited],
        env=environment(2, {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 75
    assert "File too large" in done.stderr
    assert index.read_bytes() == before
    assert_same_bits(lab.run(study, out=out), expected)
    assert "Resuming" in lab.done.stderr


def test_a_periodic_checkpoint_survives_a_kill(lab):
    for rows in 50000, 100000, 200000:  # until the run is long enough for this machine
        study, out = lab.study(study_of("klms", rows)), lab.path()
        with start(study, out) as process:
            wait_for(
                lambda out=out: process.poll() is not None or any(out.glob("checkpoints/*/index"))
            )
            process.kill()
        if process.returncode != 0:
            break
    resumed = lab.run(study, out=out)
    assert "Resuming" in lab.done.stderr
    assert_same_bits(resumed, lab.run(study))


def test_kills_at_random_moments(lab):
    """Each job is told to stop, and is killed while it resumes, computes or writes."""
    study, chance = lab.study(GREEDY), random.Random(0)
    expected, out, resumed = lab.run(study), lab.path(), 0
    for _ in range(100):
        had_checkpoint = bool(list(out.glob("checkpoints/*/index")))
        with start(study, out) as process:
            process.stderr.readline()
            time.sleep(chance.uniform(0.03, 0.12))
            process.terminate()
            time.sleep(chance.uniform(0, 0.3) ** 2)
            process.kill()
            log = process.stderr.read()
        assert "checkpoint of" not in log
        resumed += "Resuming" in log
        if list(out.glob("parts/*.part")) or (out / "results.h5").exists():
            assert_same_bits(lab.run(study, out=out), expected)
            out = lab.path()
        elif had_checkpoint:
            assert list(out.glob("checkpoints/*/index"))
    assert resumed > 0
    assert_same_bits(lab.run(study, out=out), expected)


def test_a_changed_study_does_not_resume(lab, stopped):
    study, _, original = stopped
    out = shutil.copytree(original, lab.path())
    words = ["--set", "seed=5"]
    kernsieve("run", study, "-o", out, *words, "--drop-stale")
    assert_same_bits(read(out), lab.run(study, *words))


def test_auto_resumes_while_it_tries_and_solves_patches(lab):
    x = np.random.default_rng(0).uniform(size=(60000, 2))
    study = {
        "problem": lab.table(x, np.sin(300 * x).prod(1) + np.sin(9 * x).sum(1)),
        "learners": "auto",
    }
    study, out, slices = lab.study(study), lab.path(), 1
    while slice_of(study, out, 0.15 + 0.02 * slices, ranks=2 * (slices % 2)).returncode != 0:
        slices += 1
    found = lab.run(study, out=out)
    assert_same_bits(found, lab.run(study))
    assert slices > 3
    assert [own.flat[-1] for name, own in found.items() if name.endswith("support_vectors")] == [
        45000
    ]
