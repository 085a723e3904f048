"""The same bits at any rank count, and no rank left waiting."""

import subprocess

import h5py
import numpy as np
import pytest
from harness import (
    EXPERIMENTS,
    PROGRAM,
    Lab,
    assert_same_bits,
    complaint,
    environment,
    kernsieve,
    launcher,
)

# With 300 rows, most ranks of a team hold none; with 3000, greedy rehearses.
MIXED = """
seed: 7
trials: 2
problem: {name: friedman, samples: [300, 3000], test_samples: 700}
learners:
  - {name: klms}
  - {name: rff_klms, kernel: matern32, features: 70}
  - {name: greedy, max_steps: 150, rule: [f, p]}
  - {name: greedy, max_steps: 100, ridge: 0.01, refit_ridge: 0.1}
  - {name: rff_ridge, features: 90, map: quasi}
  - {name: krls_tracker, budget: 20}
  - {name: relaxed, epsilon: 2.5}
  - {name: relaxed_greedy, epsilon: 3, forget: [false, true], max_steps: 75}
record: {every: 25, snapshot: true}
"""


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("alone")).run(MIXED)


@pytest.mark.parametrize(
    ("ranks", "team"),
    [(1, 1), (2, 1), (3, 1), (5, 1), (7, 1), (2, 2), (3, 3), (5, 5), (7, 7), (5, 2), (4, 0)],
)
def test_same_bits(lab, alone, ranks, team):
    assert_same_bits(
        alone, lab.run(MIXED, *(["--ranks-per-trial", team] if team else []), ranks=ranks)
    )
    with h5py.File(lab.out / "results.h5") as file:
        assert int(file.attrs["ranks"]) == ranks
        assert int(file.attrs["ranks_per_trial"]) == team or not team


@pytest.mark.parametrize("ranks", [1, 3, 5])
def test_same_bits_with_functionals(lab, ranks):
    study = """
problem: {name: poisson, interior: 1800, boundary: 200}
learners: {name: [greedy, relaxed_greedy, relaxed], kernel: matern52, sigma: 0.5, epsilon: 0.01}
"""
    assert_same_bits(lab.run(study), lab.run(study, "--ranks-per-trial", ranks, ranks=ranks))


def test_same_bits_on_the_portable_path(lab, alone):
    assert_same_bits(alone, lab.run(MIXED, env={"KERNSIEVE_ISA": "portable"}))


def test_same_bits_with_any_blas_thread_count(lab, alone):
    assert_same_bits(alone, lab.run(MIXED, env={"OPENBLAS_NUM_THREADS": "3"}))


@pytest.mark.usefixtures("data")
def test_census_is_sharded_unasked(lab):
    words = [
        EXPERIMENTS / "census-greedy.yaml",
        "--set",
        "learners={name: greedy, max_steps: 300, refit_ridge: [none, 0.1]}",
    ]
    assert_same_bits(lab.run(*words), lab.run(*words, ranks=3))
    assert "teams of 3" in lab.done.stderr


def test_a_run_does_not_depend_on_the_rest_of_the_study(lab, alone):
    fewer = lab.run(
        MIXED,
        "--set",
        "problem.samples=3000",
        "--set",
        "learners={name: rff_klms, kernel: matern32, features: 70}",
    )
    config = list(alone["config_key"]).index(fewer["config_key"][0])
    assert (
        fewer["test_mse"][0].tobytes()
        == alone["test_mse"][config][:, np.isin(alone["step"], fewer["step"])].tobytes()
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "learners.sigma=0,5"], "decimal point"),
        (["--frobnicate"], "--frobnicate"),
        (["--ranks-per-trial", "4"], "3 ranks"),
    ],
)
def test_one_message_for_all_ranks(lab, words, cause):
    assert cause in lab.refusal(MIXED, *words, ranks=3)


def run_unlike_ranks(first, second):
    words = [*launcher(1), *first, ":", "-n", "1", *second]
    return subprocess.run(
        list(map(str, words)), env=environment(2), capture_output=True, text=True, timeout=120
    )


def test_bad_input_on_one_rank_ends_all(lab):
    out = lab.path()
    done = run_unlike_ranks(
        *([PROGRAM, "run", study, "-o", out] for study in (lab.study(MIXED), "absent.yaml"))
    )
    assert done.returncode == 2
    assert "absent.yaml" in complaint(done)


def test_a_failure_within_a_team_ends_all(lab):
    study = lab.study(
        "{problem: {name: friedman, samples: 400000}, learners: {name: greedy, max_steps: 400}}"
    )
    words = [PROGRAM, "run", study, "-o", lab.path(), "--ranks-per-trial", "2"]
    starved = ["prlimit", "--data=500000000", "env", "OPENBLAS_NUM_THREADS=1"]
    done = run_unlike_ranks(words, [*starved, *words])
    assert done.returncode == 1
    assert "rank 1: out of memory" in complaint(done)


def test_srun_without_mpi_is_refused(lab):
    env = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}
    assert "--mpi=pmix" in complaint(
        kernsieve("run", lab.study(MIXED), "-o", lab.path(), status=2, env=env)
    )
