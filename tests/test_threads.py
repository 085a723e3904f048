"""Threads change no bit, and are used only as asked."""

import os
import shutil
import subprocess

import oracles
import pytest
from harness import assert_same_bits, command, complaint, environment, kernsieve, sets
from table_files import columns_file, named


def table(lab, rows):
    x, y = oracles.wavy(3, rows)
    return columns_file(lab, **named("x", x), y=y, y2=y * x[:, 0])


@pytest.mark.parametrize(
    ("rows", "settings", "options"),
    [
        (5000, {"target": "y", "ignore": "y2", "max_steps": 300}, ["--std"]),
        (32000, {"target": "y", "ignore": "y2", "max_steps": 140, "sigma": 1}, ["--gradient"]),
        (6000, {"learner": "greedy", "max_steps": 300, "refit_ridge": 0.1}, ["--interval", 0.9]),
        (6000, {"learner": "greedy", "max_steps": 200, "targets": "y*"}, []),
        (6000, {"learner": "rff_ridge", "features": 300}, []),
        (6000, {"learner": "relaxed", "epsilon": 0.1}, []),
    ],
    ids=["auto", "outer rows", "refit", "outputs", "features", "relaxed"],
)
def test_fit_and_predict(lab, rows, settings, options):
    path, seen = table(lab, rows), set()
    for threads in (1, 2, 5):
        model = lab.path(".h5")
        kernsieve("fit", path, "-o", model, *sets(settings), "--threads", threads)
        said = kernsieve("predict", model, path, *options, "--threads", threads).stdout
        seen.add((model.read_bytes(), said))
    assert len(seen) == 1


@pytest.mark.parametrize("settings", [{}, {"embed": 3}], ids=["table", "series"])
def test_reading_ahead_changes_no_answer(lab, settings):
    model, path = lab.path(".h5"), table(lab, 300000)
    fit = {"learner": "greedy", "max_steps": 20, "target": "y", "refit_ridge": 0.1, **settings}
    kernsieve("fit", table(lab, 500), "-o", model, *sets(fit))
    one, two = (kernsieve("predict", model, path, "--threads", n).stdout for n in (1, 2))
    assert one == two and one.count("\n") == 300001
    with path.open("a") as file:
        file.write("1,2\n")
    cut = kernsieve("predict", model, path, "--threads", 2, status=2)
    assert "line 300002 is ragged" in cut.stderr
    assert one.startswith(cut.stdout) and cut.stdout.count("\n") > 150000


def test_threads_within_ranks(lab):
    study = """
problem: {name: friedman, samples: 9000}
learners:
  - {name: greedy, max_steps: 200, refit_ridge: 0.1}
  - {name: rff_ridge}
  - {name: auto, max_steps: 99, sigma: 3}
"""
    hybrid = lab.run(study, "--ranks-per-trial", 2, "--threads", 3, ranks=2)
    assert_same_bits(hybrid, lab.run(study))


def helpers_started(lab, words, before=(), **env):
    log = lab.path()
    tracer = ["strace", "-o", log, "-e", "trace=clone,clone3"]
    subprocess.run(
        [*before, *tracer, *command(*words)],
        env=environment(env={"ASAN_OPTIONS": "detect_leaks=0", "OMP_NUM_THREADS": "", **env}),
        check=True,
    )
    return log.read_text().count("CLONE_THREAD")


def test_the_count_is_as_asked(lab, require):
    require(shutil.which("strace"), "strace")
    path = table(lab, 20000)
    fit = ["fit", path, "-o", lab.path(".h5"), *sets({"learner": "greedy", "max_steps": 60})]
    assert helpers_started(lab, fit) == min(len(os.sched_getaffinity(0)), 64) - 1
    assert helpers_started(lab, fit, ["taskset", "-c", str(min(os.sched_getaffinity(0)))]) == 0
    assert helpers_started(lab, fit, OMP_NUM_THREADS="3,1") == 2
    assert helpers_started(lab, [*fit, "--threads", 4], OMP_NUM_THREADS="2") == 3
    assert helpers_started(lab, ["predict", fit[3], path, "--threads", 3]) == 2
    assert "--threads" in complaint(kernsieve(*fit, "--threads", 0, status=2))
    study = lab.study("{problem: {name: friedman, samples: 20000}, learners: rff_ridge}")
    assert helpers_started(lab, ["run", study, "-o", lab.path()], OMP_NUM_THREADS="3") == 0
    assert helpers_started(lab, ["run", study, "-o", lab.path(), "--threads", 3]) == 2
