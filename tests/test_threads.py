"""Threads change no bit, and are used only as asked."""

import io
import os
import shutil
import subprocess
import sys

import oracles
import pandas as pd
import pytest
from harness import (
    BUILD,
    IS_SANITIZED,
    assert_same_bits,
    command,
    complaint,
    environment,
    kernsieve,
    sets,
)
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


def pinned(processors):
    return ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:processors]))]


def test_the_count_is_as_asked(lab, require):
    require(shutil.which("strace"), "strace")
    path = table(lab, 20000)
    fit = ["fit", path, "-o", lab.path(".h5"), *sets({"learner": "greedy", "max_steps": 60})]
    assert helpers_started(lab, fit, pinned(2)) == min(len(os.sched_getaffinity(0)), 2) - 1
    assert helpers_started(lab, fit, pinned(1)) == 0
    assert helpers_started(lab, fit, OMP_NUM_THREADS="3,1") == 2
    assert helpers_started(lab, [*fit, "--threads", 4], OMP_NUM_THREADS="2") == 3
    assert helpers_started(lab, ["predict", fit[3], path, "--threads", 3]) == 2
    assert "--threads" in complaint(kernsieve(*fit, "--threads", 0, status=2))
    study = lab.study("{problem: {name: friedman, samples: 20000}, learners: rff_ridge}")
    assert helpers_started(lab, ["run", study, "-o", lab.path()], OMP_NUM_THREADS="3") == 0
    assert helpers_started(lab, ["run", study, "-o", lab.path(), "--threads", 3]) == 2


@pytest.mark.parametrize(
    ("quota", "period", "helpers"), [(50000, 50000, 0), (75000, 50000, 1), (-1, 50000, 1)]
)
def test_a_quota_of_processor_time_lowers_the_default(lab, require, quota, period, helpers):
    require(os.geteuid() == 0 and shutil.which("strace"), "root and strace")
    require(len(os.sched_getaffinity(0)) > 1, "two processors")
    groups = (  # of both versions, in mounts of its own
        "mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir cpu;"
        f"echo {quota if quota > 0 else 'max'} {period} >cpu.max;"
        f"echo {quota} >cpu/cpu.cfs_quota_us; echo {period} >cpu/cpu.cfs_period_us;"
    )
    before = [*pinned(2), "unshare", "--mount", "sh", "-ec", groups + 'exec "$@"', "-"]
    words = ["fit", table(lab, 6000), "-o", lab.path(".h5"), *sets({"learner": "rff_ridge"})]
    alone = helpers_started(lab, [*words, "--threads", 1], before)
    assert helpers_started(lab, words, before) == alone + helpers


@pytest.mark.parametrize(("binding", "warnings"), [("hwthread:overload-allowed", 1), ("none", 0)])
def test_ranks_that_are_bound_to_fewer_processors_are_warned(lab, require, binding, warnings):
    require(len(os.sched_getaffinity(0)) > 1, "two processors")
    study = lab.study({"problem": "peaks", "learners": "klms"})
    words = command("run", study, "-o", lab.path(), "--threads", 2, ranks=2)
    words[words.index("none")] = binding
    done = subprocess.run(words, env=environment(2), capture_output=True, text=True, check=True)
    assert done.stderr.count("a rank is bound to 1 processor") == warnings


IN_PYTHON = """
import ctypes, sys, threading, numpy, kernsieve
x = numpy.random.default_rng(0).normal(size=(3000, 4))
def work():
    before = ctypes.CDLL(None).omp_get_max_threads()
    model = kernsieve.Regressor("rff_ridge", features=300, n_jobs=1).fit(x, x[:, 0] ** 2)
    print(model.predict(x[:5]).tolist(), ctypes.CDLL(None).omp_get_max_threads() == before)
work()
threading.Thread(target=work).start()
"""


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer must be the first library")
def test_an_openblas_that_heeds_only_openmp(lab, require):
    library = os.environ.get("KERNSIEVE_OPENMP_BLAS")
    require(library, "an OpenMP build of OpenBLAS 0.3.22 to 0.3.28 as KERNSIEVE_OPENMP_BLAS")
    study = {"problem": {"name": "friedman", "samples": 3000}, "learners": "rff_ridge"}
    results, lines = [], []
    for count in "12":
        env = {"LD_PRELOAD": library, "OMP_NUM_THREADS": count, "PYTHONPATH": str(BUILD / "python")}
        results.append(lab.run(study, "--set", "learners.features=300", env=env))
        words = [sys.executable, "-c", IN_PYTHON]
        lines += subprocess.check_output(words, env=environment(0, env), text=True).splitlines()
    assert_same_bits(*results)
    assert lines == lines[:1] * 4 and lines[0].endswith("True")


@pytest.mark.parametrize(
    "settings",
    [
        {"learner": "greedy", "max_steps": 101},
        {"learner": "patches", "sigma": 1},
        {"learner": "rff_ridge", "features": 75},
    ],
    ids=lambda settings: settings["learner"],
)
def test_gradients_change_no_prediction_and_follow_no_thread_count(lab, settings):
    path, model = table(lab, 1501), lab.path(".h5")
    kernsieve("fit", path, "-o", model, *sets(settings | {"targets": "y*"}))
    plain = pd.read_csv(io.StringIO(kernsieve("predict", model, path).stdout))
    (text,) = {
        kernsieve("predict", model, path, "--gradient", "--threads", threads).stdout
        for threads in (1, 2, 5)
    }
    assert pd.read_csv(io.StringIO(text))[plain.columns].equals(plain)
