"""klms and greedy against their definitions, and on awkward data."""

import numpy as np
import oracles
import pytest
from harness import CONVERGED, FINISHED, SINGULAR, assert_same_bits
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist


def assert_final_model(results, k_train, k_test, y_train, y_test, weights, rows, rtol=1e-8):
    errors = y_test - k_test[:, rows] @ weights
    assert_allclose(results["test_mse"][0, 0, -1], np.mean(errors**2), rtol=rtol)
    assert_allclose(results["test_max_error"][0, 0, -1], np.abs(errors).max(), rtol=rtol)
    norm = np.sqrt(weights @ k_train[np.ix_(rows, rows)] @ weights)
    assert_allclose(results["rkhs_norm"][0, 0, -1], norm, rtol=rtol)
    return y_train - k_train[:, rows] @ weights


@pytest.mark.parametrize("kernel", oracles.PROFILES)
def test_klms(lab, kernel):
    x, y = oracles.wavy(1, 1000)
    results = lab.learn(
        lab.table(x, y, train=700),
        {"name": "klms", "kernel": kernel, "sigma": 0.8, "step_size": 0.4},
        every=3,
    )
    k = oracles.gram(kernel, 0.8, x, x[:700])
    weights, errors = oracles.klms(k[:700], y[:700], 0.4)
    assert_final_model(results, k[:700], k[700:], y[:700], y[700:], weights, range(700))
    assert_allclose(
        results["train_mse"][0, 0], np.cumsum(errors**2)[results["step"] - 1] / results["step"]
    )


@pytest.mark.parametrize("rule", ["f", "p", "f_times_p", "f_over_p"])
@pytest.mark.parametrize(
    ("ridge", "refit_ridge"), [(0, None), (0.05, None), (0, 0.3), (0.05, 0.3), (0, 0)]
)
def test_greedy(lab, rule, ridge, refit_ridge):
    x, y = oracles.wavy(2, 900)
    learner = {
        "name": "greedy",
        "sigma": 2,
        "rule": rule,
        "max_steps": 70,
        "ridge": ridge,
        "refit_ridge": refit_ridge,
    }
    results = lab.learn(lab.table(x, y, train=600), learner, every=45)
    k = oracles.gram("matern12", 2, x, x[:600])
    rows, weights = oracles.greedy(k[:600], y[:600], 70, rule, ridge, refit_ridge)
    residual = assert_final_model(results, k[:600], k[600:], y[:600], y[600:], weights, rows)
    assert_allclose(results["train_mse"][0, 0, -1], np.mean(residual**2), rtol=1e-8)
    assert_array_equal(results["step"], [45, 70])


def test_blocked_greedy_makes_the_plain_picks(lab):
    x, y = oracles.wavy(3, 3100, inputs=6)
    results = lab.learn(
        lab.table(x, y, train=3000), {"name": "greedy", "sigma": 3, "max_steps": 300}, snapshot=True
    )
    rows, _ = oracles.greedy(oracles.gram("matern12", 3, x[:3000], x[:3000]), y[:3000], 300)
    assert_array_equal(results["snapshots/config_0/centres"], x[rows])


def test_a_converged_run_keeps_its_last_values(lab):
    x, y = oracles.wavy(4, 400)
    results = lab.learn(
        lab.table(x, y), {"name": "greedy", "epsilon": 0.3, "max_steps": 200}, every=1
    )
    last = int(results["last_step"][0, 0])
    largest = results["train_max_error"][0, 0]
    assert results["status"][0, 0] == CONVERGED
    assert largest[last - 2] > 0.3 >= largest[last - 1]
    assert_array_equal(results["support_vectors"][0, 0, last - 1 :], last)


def test_greedy_passes_over_a_row_that_it_cannot_fit(lab):
    results = lab.learn(
        lab.table([0, 0, 1], [1, 2, 0], train=3), {"name": "greedy", "sigma": 1}, {"name": "klms"}
    )
    assert_array_equal(results["status"][:, 0], [SINGULAR, FINISHED])
    assert_allclose(results["train_mse"][0, 0, 1:], 1 / 3)
    assert_array_equal(results["support_vectors"][0, 0], [1, 2, 2])
    assert np.isfinite(results["train_mse"]).all()


@pytest.mark.parametrize("sigma", [3, 30, 1e3, 1e9])
def test_a_kernel_too_wide_ends_singular(lab, sigma):
    x, y = oracles.wavy(5, 2500, inputs=2)
    results = lab.learn(
        lab.table(x, y),
        {
            "name": "greedy",
            "kernel": "gaussian",
            "sigma": sigma,
            "rule": ["f", "p"],
            "refit_ridge": [None, 0, 0.1],
        },
    )
    assert_array_equal(results["status"], SINGULAR)
    assert np.isfinite(results["test_mse"]).all()


def test_large_inputs_keep_their_distances(lab):
    problem = lab.table([1e8, 1e8 + 1], [1, 0], train=1)
    results = lab.learn(
        problem,
        {"name": "klms", "sigma": 1, "step_size": 1},
        {"name": "greedy", "kernel": "gaussian", "sigma": 1},
    )
    assert_allclose(results["test_max_error"], np.exp(-0.5), rtol=1e-15)


def test_a_constant_column_changes_nothing(lab):
    x, y = oracles.wavy(6, 300)
    learners = [{"name": "klms"}, {"name": "rff_klms"}, {"name": "greedy"}]
    plain, padded = (
        lab.learn(lab.table(inputs, y, scale="standard"), *learners)
        for inputs in (x, np.insert(x, 1, 0.1, axis=1))
    )
    assert_same_bits(plain, padded, but=["study", "problem_file", "config_key"])


def test_scaling_and_auto_sigma_come_from_the_training_rows(lab):
    x, y = oracles.wavy(7, 300)
    x, y = x * [1, 50, 0.01] + [0, 1e6, 3], y + 100
    results = lab.learn(
        lab.table(x, y, train=200, scale="standard"),
        {"name": "klms", "step_size": 0.5},
        snapshot=True,
    )
    z, mean = (x - x[:200].mean(0)) / x[:200].std(0), y[:200].mean()
    sigma = np.median(pdist(z[:200]))
    assert_allclose(results["sigma_used"], sigma)
    k = oracles.gram("gaussian", sigma, z, z[:200])
    weights, _ = oracles.klms(k[:200], y[:200] - mean, 0.5)
    assert_allclose(results["snapshots/config_0/predictions"], k[200:] @ weights + mean, rtol=1e-10)
    assert_allclose(results["snapshots/config_0/test_inputs"], x[200:], rtol=1e-12)
    assert_allclose(results["baseline_mse"], np.mean((y[200:] - mean) ** 2))


def test_incremental_scores_equal_a_plain_prediction(lab):
    problem = {"name": "friedman", "samples": 400, "test_samples": 300}
    results = lab.learn(problem, {"name": ["klms", "rff_klms", "greedy"]}, every=1, snapshot=True)
    for config in range(3):
        group = f"snapshots/config_{config}/"
        errors = results[group + "predictions"] - results[group + "test_targets"]
        assert_allclose(results["test_mse"][config, 0, -1], np.mean(errors**2), rtol=1e-10)
    x = results[group + "test_inputs"].T
    friedman = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    assert_allclose(results[group + "test_targets"], friedman)
