"""Work stays balanced when a task is lost, and when an estimate is far off."""

import contextlib
import re
import subprocess
from collections import Counter

import pytest
from harness import assert_same_bits, command, kernsieve, read, start, status

EVEN = "{trials: 64, problem: drifting_sine, learners: [klms, lms]}"
# It sleeps, so that the load on the machine does not decide who does what.
SLEEPER = """
import os, time

class Sleeper:
    def __init__(self, seconds=0.0, log="", random_state=0):
        self.seconds, self.log = seconds, log

    def fit(self, X, y):
        time.sleep(self.seconds)
        with open(self.log, "a") as log:
            print(os.getppid(), self.seconds, file=log)

    def predict(self, X):
        return 0 * X[:, 0]

LEARNERS = {"sleeper": Sleeper}
"""


def run_task(study, out, task):
    """The number of runs that it was dealt."""
    said = kernsieve("run", study, "-o", out, "--task", f"{task}/8").stderr
    return int(re.search(r"Computing (\d+) of", said)[1])


def test_the_runs_of_a_lost_task_are_dealt_afresh(lab):
    study, out = lab.study(EVEN), lab.path()
    first = [run_task(study, out, task) for task in (1, 2, 4, 5, 6, 7, 8)]
    lost = status(out)["missing"]
    assert 0 < lost == 128 - sum(first)
    second = [run_task(study, out, task) for task in range(1, 9)]
    assert sum(second) == lost
    assert max(second) <= lost / 8 + 2
    kernsieve("merge", out)
    assert_same_bits(read(out), lab.run(study))


def test_the_lost_task_alone_does_all_its_runs(lab):
    study, out = lab.study(EVEN), lab.path()
    for task in (1, 2, 4, 5, 6, 7, 8, 3):
        run_task(study, out, task)
    assert status(out)["state"] == "unmerged"


def test_a_task_that_died_is_covered_when_it_starts_again(lab):
    study, out = lab.study(EVEN.replace("64", "3000")), lab.path()
    with start(study, out, "--task", "1/2") as process:
        process.stderr.readline()
        process.kill()
    for task in (2, 1):
        kernsieve("run", study, "-o", out, "--task", f"{task}/2")
    assert status(out)["state"] == "unmerged"


@pytest.mark.parametrize("workers", ["ranks", "tasks"])
def test_idle_workers_take_over(lab, workers):
    """Four configurations have one estimate, and each worker is dealt one. One takes 20 times."""
    (lab.folder / "sleeper.py").write_text(SLEEPER)
    log, out = lab.folder / "log", lab.path()
    seconds = [0.6, 0.03, 0.031, 0.032]
    study = lab.study(
        {
            "plugins": ["sleeper.py"],
            "trials": 16,
            "problem": {"name": "friedman", "samples": 20, "test_samples": 5},
            "learners": {"name": "sleeper", "seconds": seconds, "log": str(log)},
        }
    )
    if workers == "ranks":
        kernsieve("run", study, "-o", out, ranks=4)
    else:
        with contextlib.ExitStack() as stack:
            words = [command("run", study, "-o", out, "--task", f"{i}/4") for i in (1, 2, 3, 4)]
            tasks = [stack.enter_context(subprocess.Popen(each)) for each in words]
        assert [task.returncode for task in tasks] == [0] * 4
    work = Counter()
    for line in log.read_text().splitlines():
        work[line.split()[0]] += float(line.split()[1])
    assert work.total() == pytest.approx(16 * sum(seconds))
    assert max(work.values()) <= 1.3 * work.total() / 4


def test_a_dry_run_leaves_the_deal(lab):
    study, out = lab.study(EVEN), lab.path()
    kernsieve("run", study, "-o", out, "--task", "1/2")
    kernsieve("submit", study, "-o", out, "--dry-run")
    kernsieve("run", study, "-o", out, "--task", "2/2")
    assert status(out)["state"] == "unmerged"


def test_a_task_without_runs_is_ready_to_take_over_a_sharded_one(lab):
    study = lab.study("{problem: {name: friedman, samples: 50000}, learners: greedy}")
    said = kernsieve("run", study, "-o", lab.path(), "--task", "2/2", ranks=2).stderr
    assert "Computing 0 of 1 runs on 2 ranks; batch learners are sharded over teams of 2" in said
