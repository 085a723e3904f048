"""The relaxed learners and the full sum."""

import numpy as np
import oracles
import pytest
from harness import CONVERGED, FINISHED, INFEASIBLE, SINGULAR
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls

TUBES = ["relaxed", "relaxed_greedy", "relaxed_online"]


def least_norm(k, y, epsilon):
    """The weights, from Lawson and Hanson's least-distance programme through SciPy."""
    root = np.linalg.cholesky(k)
    rows, bounds = np.vstack([root, -root]), np.concatenate([y - epsilon, -y - epsilon])
    system, unit = np.vstack([rows.T, bounds]), np.eye(len(y) + 1)[-1]
    duals = nnls(system, unit, maxiter=100000)[0]
    return (duals[: len(y)] - duals[len(y) :]) / (1 - bounds @ duals)


@pytest.mark.parametrize("seed", range(5))
def test_snape_teaching_ends_at_the_least_norm(lab, seed):
    x, y = oracles.wavy(seed, 400)
    kernel = list(oracles.PROFILES)[seed]
    results = lab.learn(
        lab.table(x, y), {"name": TUBES[:2], "kernel": kernel, "sigma": 0.5, "epsilon": 0.1}
    )
    assert_array_equal(results["status"], CONVERGED)
    k = oracles.gram(kernel, 0.5, x[:300], x[:300])
    weights = least_norm(k, y[:300], 0.1)
    assert_allclose(results["rkhs_norm"][:, 0, -1], np.sqrt(weights @ k @ weights), rtol=1e-7)
    assert_allclose(results["train_max_error"][:, 0, -1], 0.1, rtol=1e-8)
    assert_allclose(*results["test_mse"][:, 0, -1], rtol=1e-7)
    assert_array_equal(*results["support_vectors"][:, 0, -1])


@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_the_units_change_nothing(lab, factor):
    x, y = oracles.wavy(5, 500)

    def learn(f):
        return lab.learn(
            lab.table(x, f * y),
            {"name": [*TUBES, "greedy"], "epsilon": 0.2 * f},
            {"name": TUBES[1:], "epsilon": 0.2 * f, "forget": True},
            "interpolation",
        )

    plain, scaled = learn(1), learn(factor)
    for name in ("status", "support_vectors", "stored_samples", "updates"):
        assert_array_equal(plain[name], scaled[name])
    assert_allclose(scaled["test_mse"], plain["test_mse"] * factor**2, rtol=1e-9)
    assert_allclose(scaled["rkhs_norm"], plain["rkhs_norm"] * factor, rtol=1e-9)


def test_the_forgetful_student_on_peaks(lab):
    grid = lab.learn("peaks", "lms", snapshot=True)
    x = np.vstack(
        [np.random.default_rng(3).uniform(-3, 3, (5000, 2)), grid["snapshots/config_0/test_inputs"]]
    )
    y = oracles.peaks(x)
    assert_allclose(grid["snapshots/config_0/test_targets"], y[5000:], atol=1e-13)
    stored, weights = np.zeros(0, int), np.zeros(0)
    for t in range(5000):
        if abs(y[t] - oracles.gram("gaussian", 0.6, x[[t]], x[stored]) @ weights) > 0.01:
            stored = np.append(stored, t)
            weights = least_norm(
                oracles.gram("gaussian", 0.6, x[stored], x[stored]), y[stored], 0.009
            )
            stored, weights = stored[weights != 0], weights[weights != 0]
    student = {
        "name": "relaxed_online",
        "kernel": "gaussian",
        "sigma": 0.6,
        "epsilon": 0.01,
        "delta": 0.009,
        "forget": True,
    }
    results = lab.learn(lab.table(x, y, train=5000), student)
    errors = oracles.gram("gaussian", 0.6, x[5000:], x[stored]) @ weights - y[5000:]
    assert_allclose(results["test_max_error"][0, 0, -1], np.abs(errors).max(), rtol=1e-6)
    assert results["support_vectors"][0, 0, -1] == len(stored)


def test_only_the_forgetful_student_forgets(lab):
    results = lab.learn(
        "peaks", {"name": "relaxed_online", "epsilon": 0.3, "delta": 0.2, "forget": [False, True]}
    )
    stored, support, updates = (
        results[name][:, 0, -1] for name in ("stored_samples", "support_vectors", "updates")
    )
    assert updates[0] == stored[0] > support[0]
    assert updates[1] > stored[1] == support[1]


@pytest.mark.parametrize("ridge", [0, 0.3])
def test_interpolation_is_the_direct_solve(lab, ridge):
    x, y = oracles.wavy(6, 1600)
    x[7], y[7] = x[3], y[3]
    results = lab.learn(
        lab.table(x, y), {"name": "interpolation", "sigma": 1, "ridge": ridge}, snapshot=True
    )
    rows = [i for i in range(1200) if i != 7 or ridge]
    k = oracles.gram("matern12", 1, x, x[rows])
    weights = np.linalg.solve(k[rows] + ridge * np.eye(len(rows)), y[rows])
    assert_allclose(results["snapshots/config_0/predictions"], k[1200:] @ weights, atol=1e-10)
    assert_allclose(results["rkhs_norm"], np.sqrt(weights @ k[rows] @ weights))
    assert results["support_vectors"] == len(rows)


def test_contradicting_rows_are_named(lab):
    problem = lab.table([5, 0, 1, 0, 2], [0, 1, 0, 2, 0], train=5)
    results = lab.learn(problem, {"name": TUBES, "epsilon": [0.4, 0.5]}, "interpolation")
    assert_array_equal(
        results["status"][:, 0], [INFEASIBLE, CONVERGED] * 2 + [INFEASIBLE, FINISHED, INFEASIBLE]
    )
    assert lab.done.stdout.count("lines 3 and 5") == 4
    assert np.isnan(results["train_mse"][::2, 0, -1]).all()


@pytest.mark.parametrize("noise", [0, 0.3])
def test_success_never_breaks_the_tube(lab, noise):
    x, y = oracles.wavy(7, 600, inputs=2, noise=noise)
    flat = {"kernel": "gaussian", "sigma": [0.03, 0.2, 0.5, 1, 2, 5, 50, 1e9]}
    results = lab.learn(
        lab.table(x, y),
        {"name": TUBES[:2], "epsilon": [0.1, 1e-3, 1e-6, 0], **flat},
        {"name": "interpolation", **flat},
        {"name": "relaxed_online", "epsilon": 0.01, **flat},
    )
    status, error = results["status"][:, 0], results["train_max_error"][:, 0, -1]
    is_pool = results["learner"] != b"relaxed_online"
    succeeded = is_pool & (
        (status == CONVERGED) | ((results["learner"] == b"interpolation") & (status == FINISHED))
    )
    epsilon = np.nan_to_num(results["epsilon"])
    assert np.all(
        error[succeeded] <= np.where(epsilon > 0, epsilon * (1 + 1e-6) + 1e-11, 1e-6)[succeeded]
    )
    assert_array_equal(status[results["sigma"] >= 50], SINGULAR)
    assert succeeded[is_pool & (results["sigma"] == 0.03)].all()
    assert np.isfinite(results["test_mse"][:, 0, -1]).all()


def test_a_wide_tube_gives_an_empty_model_and_says_why(lab):
    results = lab.learn("peaks", {"name": [*TUBES, "greedy"], "epsilon": 100})
    assert_array_equal(results["status"][:, 0], [CONVERGED, CONVERGED, FINISHED, CONVERGED])
    assert_array_equal(results["support_vectors"][:, 0, -1], 0)
    assert lab.done.stdout.count("zero function") == 4


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"epsilon": 1, "delta": 2}, "above epsilon"),
        ({"epsilon": 1, "delta": 1, "forget": True}, "below epsilon"),
        ({}, "needs 'epsilon'"),
    ],
)
def test_refusals(lab, settings, cause):
    assert cause in lab.refusal(
        {"problem": "peaks", "learners": {"name": "relaxed_online", **settings}}
    )


def test_a_solve_that_rounding_cuts_short_leaves_a_useful_model(lab):
    x = np.random.default_rng(5).uniform(-1, 1, 600)
    y = np.sin(6 * x) + abs(x)
    problem = lab.table(x[:, None], y, train=600, scale="standard", shuffle=True)
    learner = {"name": "relaxed", "kernel": "gaussian", "epsilon": 0.01}
    results = lab.run({"problem": problem, "learners": learner})
    assert results["status"][0, 0] == SINGULAR and results["train_max_error"][0, 0, -1] < 0.2


@pytest.mark.parametrize(
    "learner",
    [
        {"name": "relaxed", "epsilon": 0.15},
        {"name": "relaxed_greedy", "epsilon": 0.05, "delta": 0.04},
    ],
    ids=lambda learner: learner["name"],
)
def test_rounding_far_within_the_tolerance_ends_no_run(lab, learner):
    """Weights in the millions round by a little more than the solver's estimate."""
    results = lab.run(
        {
            "trials": 14,
            "problem": {"name": "peaks", "samples": 600, "noise_variance": 0.09},
            "learners": {"kernel": "matern32", "sigma": 2, **learner},
            "record": {"every": 10000},
        }
    )
    assert results["train_max_error"][..., -1].max() <= learner["epsilon"] * (1 + 1e-6)
