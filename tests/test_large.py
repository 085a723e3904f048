"""The paths that only large inputs take."""

import io
import resource

import h5py
import numpy as np
import oracles
import pytest
from harness import CONVERGED, assert_same_bits, complaint, kernsieve, read, sets
from numpy.testing import assert_allclose, assert_array_equal
from test_stale import as_from_another_build


def raster(side):
    """Whole heights on a grid, so that many scores tie."""
    x = np.mgrid[:side, :side].reshape(2, -1).T / side
    return x, np.round(3 * np.sin(6 * x[:, 0]) + 2 * x[:, 1])


def uniform_square(rows):
    x = np.random.default_rng(0).uniform(size=(rows, 2))
    return x, np.sin(6 * x[:, 0]) + x[:, 1]


@pytest.mark.parametrize(
    ("rule", "sigma", "rows"),
    [("p", 0.2, lambda: uniform_square(10**6)), ("f", 0.01, lambda: raster(700))],
)
def test_greedy_meets_its_centres_where_slots_are_scarce(lab, rule, sigma, rows):
    x, y = rows()
    table, model, centres = lab.path(".h5"), lab.path(".h5"), lab.path(".csv")
    with h5py.File(table, "w") as file:
        file["rows"] = np.column_stack([x, y])
    settings = {"learner": "greedy", "kernel": "gaussian", "sigma": sigma, "rule": rule}
    kernsieve("fit", table, "-o", model, *sets(settings | {"max_steps": 40, "shuffle": False}))
    chosen = read(model)["origins"]
    np.savetxt(centres, x[chosen])
    values = np.loadtxt(io.StringIO(kernsieve("predict", model, centres).stdout), skiprows=1)
    assert len(chosen) == 40
    assert_allclose(values, y[chosen], atol=1e-10)


def test_tied_scores_give_the_same_bits_on_shards(lab):
    study = """
    problem: {name: friedman, samples: 1000000, test_samples: 100}
    learners: {name: greedy, sigma: 0.01, rule: p, max_steps: 40}
    record: {every: 20}
    """
    assert_same_bits(lab.run(study), lab.run(study, "--ranks-per-trial", 3, ranks=3))


@pytest.mark.parametrize(
    ("samples", "learner"),
    [(25000, {"name": "norma", "window": 200}), (250, {"name": "rff_klms", "features": 20000})],
)
def test_scores_do_not_depend_on_the_batch(lab, samples, learner):
    """250 records of so many weights overflow the scorer's batch, and 5 do not."""
    problem = {"name": "friedman", "samples": samples, "test_samples": 40}
    record = {"snapshot": True, "metrics": ["test_mse"]}
    many, few = (lab.learn(problem, learner, every=samples // n, **record) for n in (250, 5))
    assert_allclose(many["test_mse"][0, 0, 49::50], few["test_mse"][0, 0], rtol=1e-11)
    errors = many["snapshots/config_0/predictions"] - many["snapshots/config_0/test_targets"]
    assert_allclose(many["test_mse"][0, 0, -1], np.mean(errors**2), rtol=1e-11)


def test_interpolation_factors_in_several_blocks(lab):
    x, y = oracles.wavy(0, 2200, inputs=5)
    learner = {"name": "interpolation", "sigma": 1, "ridge": 0.01}
    results = lab.learn(lab.table(x, y, train=2150), learner, snapshot=True)
    k = oracles.gram("matern12", 1, x, x[:2150])
    expected = k[2150:] @ np.linalg.solve(k[:2150] + 0.01 * np.eye(2150), y[:2150])
    assert_allclose(results["snapshots/config_0/predictions"], expected, atol=1e-10)


def test_the_refit_spans_several_chunks_and_tiles(lab):
    x, y = oracles.wavy(1, 1900, inputs=4)
    learner = {"name": "greedy", "sigma": 2, "max_steps": 200, "refit_ridge": 0.1}
    results = lab.learn(lab.table(x, y, train=1800), learner, snapshot=True, every=70)
    k = oracles.gram("matern12", 2, x, x[:1800])
    rows, weights = oracles.greedy(k[:1800], y[:1800], 200, refit_ridge=0.1)
    assert_allclose(results["snapshots/config_0/predictions"], k[1800:, rows] @ weights, atol=1e-9)


def test_the_tube_holds_on_many_tied_rows(lab):
    """More ties than a round of `relaxed` takes, and more rows than a block of `relaxed_greedy`."""
    x, y = raster(70)
    problem = lab.table(x, y, train=1.0)
    problem["test_file"] = problem["file"]
    learners = {"name": ["relaxed", "relaxed_greedy"], "sigma": 0.5, "epsilon": 0.75}
    results = lab.learn(problem, learners, snapshot=True, every=1000)
    assert_array_equal(results["status"], CONVERGED)
    for config in range(2):  # Kuhn and Tucker: each centre is on the bound that its weight names
        centres = results[f"snapshots/config_{config}/centres"]
        values = results[f"snapshots/config_{config}/predictions"]
        rows = np.rint(centres @ [4900, 70]).astype(int)
        weights = np.linalg.solve(oracles.gram("matern12", 0.5, centres, centres), values[rows])
        assert np.abs(y - values).max() <= 0.75 + 1e-8
        assert_allclose((y - values)[rows], 0.75 * np.sign(weights), atol=1e-8)


def test_a_merge_reads_more_parts_than_it_keeps_open(lab):
    study = lab.study(
        "{trials: 300, problem: {name: drifting_sine, samples: 5}, learners: [lms, klms]}"
    )
    out = lab.path()
    for task in range(300):
        kernsieve("run", study, "-o", out, "--task", f"{task + 1}/300")
    assert len(list(out.glob("parts/*"))) == 300
    kernsieve("merge", out)
    assert_same_bits(read(out), lab.run(study))


def test_a_run_too_large_to_check_has_a_way_on(lab):
    study = lab.study("{problem: {name: friedman, samples: 9000}, learners: interpolation}")
    lab.run(study)
    as_from_another_build(lab.out)
    done = kernsieve(
        *["submit", study, "-o", lab.out, "--dry-run"],
        status=2,
        env={"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (450 << 20, 450 << 20)),
    )
    assert "--drop-stale" in complaint(done)
    done = kernsieve("run", study, "-o", lab.out, "--max-time", "0.1s", status=75)
    assert "time limit" in complaint(done)
