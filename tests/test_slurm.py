"""Job scripts, and studies on a real Slurm."""

import subprocess
import time

import h5py
import pytest
from cluster import Submitted, wait_for
from harness import (
    BUILD,
    PROGRAM,
    ROOT,
    assert_same_bits,
    complaint,
    kernsieve,
    launcher,
    read,
)
from plugin_files import TWINS, assert_twins, write_twins

HOSTILE = "a 'b' \"c\" $(touch pwned) `touch pwned` ; %j é\n#SBATCH --hold"
MIXED = {
    "title": HOSTILE,
    "trials": 3,
    "problem": {"name": "friedman", "samples": 2000},
    "learners": ["klms", "rff_klms", {"name": "greedy", "max_steps": 120}],
}
LONG = {
    "trials": 350,  # about ten seconds
    "problem": {"name": "friedman", "samples": 8000, "test_samples": 10},
    "learners": "klms",
}
UNENDING = {"problem": {"name": "friedman", "samples": 2000000}, "learners": "klms"}
UNSAVABLE = """
class Unsavable:
    def partial_fit(self, X, y):
        __import__("time").sleep(0.001 * len(y))

    def predict(self, X):
        return 0 * X[:, 0]

LEARNERS = {"unsavable": Unsavable}
"""


def test_a_dry_run_needs_no_slurm(lab):
    study, out, env = lab.study(MIXED), lab.folder / HOSTILE, {"PATH": "/nonexistent"}
    assert "no sbatch" in complaint(kernsieve("submit", study, "-o", out, status=1, env=env))
    assert not out.exists()
    done = kernsieve(
        "submit", study, "-o", out, "--dry-run", "--site", ROOT / "slurm" / "site.yaml", env=env
    )
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["sbatch"] * 3
    script = (out / "slurm" / "shards.sh").read_text()
    assert all(
        line in script.splitlines()
        for line in ["#SBATCH --time=240", "#SBATCH --ntasks=32", "module load hdf5 || exit"]
    )
    assert "#SBATCH --hold" not in script.splitlines()
    for path in out.glob("slurm/*.sh"):
        subprocess.run(["shellcheck", "--severity=warning", path], check=True)


def test_a_run_too_long_for_the_limit_is_warned_of(lab):
    done = kernsieve(
        "submit",
        lab.study(UNENDING),
        "-o",
        lab.path(),
        "--dry-run",
        "--site",
        lab.study("{time: 5, max_requeues: 1}"),
    )
    assert "with every requeue" in complaint(done)


@pytest.mark.parametrize(
    ("site", "cause"),
    [
        ("partiton: x", "'partition'"),
        ('account: "a\\nb"', "one word"),
        ("time: soon", "such as"),
        ("time: '1:'", "such as"),
        ("sbatch_options: [x]", "--"),
    ],
)
def test_a_bad_site_file(lab, site, cause):
    assert cause in complaint(
        kernsieve(
            "submit",
            lab.study(MIXED),
            "-o",
            lab.path(),
            "--dry-run",
            "--site",
            lab.study(site),
            status=2,
        )
    )


@pytest.mark.parametrize("folder", [HOSTILE, "a\\b %j"], ids=["hostile", "backslash"])
def test_an_array_and_shards_equal_a_plain_run(slurm, lab, folder):
    job = Submitted(slurm, lab, MIXED, lab.folder / folder, tasks=3, ranks_per_trial=3)
    job.wait_until_complete()
    assert HOSTILE in job.logs()
    assert not list(lab.folder.rglob("pwned"))
    with h5py.File(job.out / "results.h5") as file:
        assert set(file.attrs["ranks_per_trial"].decode().split("; ")) == {"1", "3"}
        assert set(file.attrs["job_ids"].decode().split("; ")) == set(job.ids[:2])
    assert_same_bits(read(job.out), lab.run(MIXED))


def test_plug_ins_of_an_installed_program_under_slurm_and_mpirun(slurm, lab):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", lab.folder / "usr"], check=True)
    program = lab.folder / "usr" / "bin" / "kernsieve"
    write_twins(lab.folder)
    job = Submitted(slurm, lab, TWINS, program=program, tasks=3)
    job.wait_until_complete()
    assert_twins(read(job.out))
    slurm.run(*launcher(3), program, "run", lab.study(TWINS), "-o", lab.folder / "ranks")
    assert_same_bits(read(job.out), read(lab.folder / "ranks"))


def test_a_pre_empted_job_requeues_itself(slurm, lab):
    job = Submitted(slurm, lab, LONG, tasks=1)
    job.wait_until_computing()
    slurm.run("sbatch", "-p", "high", "-n", "8", "-o", "/dev/null", "--wrap", "true")
    job.wait_until_ended()
    assert "stopped by a signal" in job.logs()
    assert job.logs().count("Computing") == 2
    assert_same_bits(read(job.out), lab.run(LONG))


def test_time_outs_requeue_a_bounded_number_of_times(slurm, lab):
    job = Submitted(slurm, lab, {**LONG, "trials": 100000}, tasks=1, max_requeues=1)
    stored = 0
    for attempt in (1, 2):
        wait_for(
            lambda a=attempt, s=stored: (
                job.logs().count("Computing") == a and job.status()["stored"] > s
            )
        )
        slurm.run("scancel", "--batch", "--signal", "USR1", job.ids[0])
        wait_for(lambda a=attempt: job.logs().count("stopped by the time limit") == a)
        stored = job.status()["stored"]
    job.wait_until_ended()
    assert "max_requeues is 1" in job.logs()


def test_a_time_out_that_saved_nothing_is_not_requeued(slurm, lab):
    (lab.folder / "mine.py").write_text(UNSAVABLE)
    job = Submitted(slurm, lab, {**UNENDING, "plugins": ["mine.py"], "learners": "unsavable"})
    job.wait_until_computing()
    slurm.run("scancel", "--signal", "USR1", job.ids[0])
    job.wait_until_ended()
    assert "nothing could be saved" in job.logs()


def test_a_sharded_run_outlasts_three_slices(slurm, lab):
    study = {
        "problem": {"name": "friedman", "samples": 60000},
        "learners": {"name": "greedy", "max_steps": 1500},
    }
    job = Submitted(slurm, lab, study, ranks=2, ranks_per_trial=2)
    for attempt in (1, 2, 3):
        wait_for(lambda a=attempt: job.logs().count("Computing") == a)
        wait_for(lambda a=attempt: job.logs().count("Resuming") == a - 1)
        time.sleep(0.3)
        slurm.run("scancel", "--batch", "--signal", "USR1", job.ids[0])
        wait_for(lambda a=attempt: job.logs().count("and a checkpoint are saved") == a)
    job.wait_until_complete()
    assert job.logs().count("Resuming") == 3
    assert_same_bits(read(job.out), lab.run(study))


@pytest.mark.parametrize("by", ["kernsieve", "scancel"])
def test_a_cancelled_job_stays_cancelled(slurm, lab, by):
    job = Submitted(slurm, lab, {**LONG, "trials": 100000}, tasks=2)
    wait_for(lambda: job.logs().count("Computing") == 2 and job.status()["stored"])
    assert {entry["state"] for entry in job.status()["jobs"]} == {"RUNNING", "PENDING"}
    assert "still has jobs" in slurm.run(*job.words, status=2).stderr
    slurm.run(*([PROGRAM, "cancel", job.out] if by == "kernsieve" else ["scancel", job.ids[0]]))
    job.wait_until_ended()
    assert job.logs().count("Computing") == 2
    assert job.status()["state"] == "stopped"
