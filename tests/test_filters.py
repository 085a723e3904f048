"""The field's filters beyond their reference curves, and greedy's pruning."""

import numpy as np
import oracles
import pytest
from harness import CONVERGED, assert_same_bits
from numpy.testing import assert_allclose, assert_array_equal

X, Y = oracles.wavy(19, 500)
KNLMS = {"sigma": 1, "step_size": 0.3, "coherence": 0.8, "ridge": 0.05}
NEWTON = {"normalized": True, "damping": 0, "step_size": 1, "ridge": 0.1, "memory": 12}


@pytest.mark.parametrize(
    ("learner", "twin"),
    [
        ({"name": "kap", "memory": 1} | KNLMS, {"name": "knlms"} | KNLMS),
        ({"name": "budget_klms"} | KNLMS, {"name": "knlms"} | KNLMS),
        (
            {"name": "multikernel_knlms"} | KNLMS | {"sigma": 4, "widths": [0.25]},
            {"name": "knlms"} | KNLMS,
        ),
        ({"name": "mixture_klms", "widths": 1}, {"name": "klms"}),
        ({"name": "budget_qklms"}, {"name": "qklms"}),
        ({"name": "kapa", "memory": 1, "step_size": 0.2}, {"name": "klms"}),
        ({"name": "kapsm", "memory": 1, "step_size": 0.4}, {"name": "klms"}),
        ({"name": "kapa"} | NEWTON, {"name": "window_krls", "window": 12, "ridge": 0.1}),
        ({"name": "extended_krls"}, {"name": "interpolation", "kernel": "gaussian", "ridge": 0.1}),
    ],
)
def test_special_cases(lab, learner, twin):
    results = lab.learn(lab.table(X, Y, train=400), learner, twin, every=400)
    for metric in "test_mse", "rkhs_norm":
        assert_allclose(*results[metric][:, 0, -1], rtol=1e-8)


def test_rls_is_weighted_ridge_regression(lab):
    results = lab.learn(lab.table(X, Y, train=400), {"name": "rls", "forgetting": 0.99, "ridge": 2})
    weighted = X[:400].T * 0.99 ** np.arange(399, -1, -1)
    w = np.linalg.solve(weighted @ X[:400] + 2 * 0.99**400 * np.eye(X.shape[1]), weighted @ Y[:400])
    assert_allclose(results["test_mse"][0, 0, -1], np.mean((Y[400:] - X[400:] @ w) ** 2))


def test_the_default_step_of_l1_klms_is_that_of_knlms_among_many_centres(lab):
    x = np.random.default_rng(0).normal(size=(900, 30))
    learners = {"name": "l1_klms", "lasso": 0}, {"name": "knlms", "ridge": 0}
    results = lab.learn(lab.table(x, x[:, 0], train=800), *learners, every=800)
    assert results["support_vectors"][0, 0, -1] > 500
    assert_allclose(*results["test_mse"][:, 0, -1], rtol=1e-9)


def test_correntropy_tempers_a_step_on_features(lab):
    steps = {"step_size": 0.5, "correntropy": 0.7}, {"step_size": float(0.5 * np.exp(-1 / 0.98))}
    learners = ({"name": "rff_klms", "sigma": 1} | step for step in steps)
    results = lab.learn(lab.table(X, np.ones(500), train=1), *learners)
    assert_allclose(*results["test_mse"][:, 0, -1], rtol=1e-12)


@pytest.mark.parametrize(
    ("learner", "hint"),
    [
        ({"name": "mixture_klms", "widths": []}, "from 1 to 100"),
        ({"name": "mixture_klms", "widths": [1, 0]}, "a list of numbers"),
        ({"name": "multikernel_l2", "kernel": "matern12"}, "kernel"),
        ({"name": "kapsm", "window": 3}, "at least its memory"),
        ({"name": "kapa", "normalized": True, "damping": 0}, "above 0"),
        ({"name": "kapa", "ridge": 20}, "below 1"),
        ({"name": "greedy", "prune": True}, "epsilon"),
        ({"name": "greedy", "prune": True, "epsilon": 1, "ridge": 0.1}, "interpolant"),
    ],
)
def test_refusals(lab, learner, hint):
    assert hint in lab.refusal({"problem": "peaks", "learners": [learner]})


def test_pruning_agrees_with_direct_solves(lab):
    learner = {"name": "greedy", "kernel": "matern52", "sigma": 2, "epsilon": 0.4, "prune": True}
    x, y = X[:200], Y[:200]
    results = lab.learn(lab.table(X, Y, train=200), learner, every=1000, snapshot=True)
    k, steps = oracles.gram("matern52", 2, x, x), int(results["last_step"][0, 0])
    rows = list(oracles.greedy(k, y, steps)[0])

    def harm(rows):
        return np.abs(y - k[:, rows] @ np.linalg.solve(k[np.ix_(rows, rows)], y[rows])).max()

    while harm(fewer := min((rows[:i] + rows[i + 1 :] for i in range(len(rows))), key=harm)) <= 0.4:
        rows = fewer
    assert len(rows) < steps and results["status"][0, 0] == CONVERGED
    assert_array_equal(results["snapshots/config_0/centres"], x[rows])
    assert_allclose(results["train_max_error"][0, 0, -1], harm(rows))


def test_pruning_keeps_its_tolerance_at_any_rank_count(lab):
    learner = {"name": "greedy", "kernel": "gaussian", "sigma": 0.8, "prune": [False, True]}
    study = {"problem": {"name": "peaks", "samples": 1500}, "record": {"every": 50}}
    study["learners"] = [learner | {"epsilon": [0.1, 0.001]}]
    results = lab.run(study)
    assert_same_bits(results, lab.run(study, "--ranks-per-trial", 2, ranks=2))
    sizes = results["support_vectors"][:, 0, -1]
    assert (sizes[2:] < sizes[:2]).all()
    assert (results["train_max_error"][2:, 0, -1] <= [0.1, 0.001]).all()


def test_pruning_serves_every_output(lab):
    columns = np.column_stack([X[:, :2], np.sin(X[:, 0]), np.cos(X[:, 0] + X[:, 1])])
    np.savetxt(path := lab.path(".csv"), columns, delimiter=",", header="a,b,u,v", comments="")
    problem = {"name": "table", "file": path.name, "targets": ["u", "v"]}
    learner = {"name": "greedy", "kernel": "gaussian", "sigma": 1, "epsilon": 0.01}
    results = lab.learn(problem, learner | {"prune": [False, True]}, every=1000)
    assert np.diff(results["support_vectors"][:, 0, -1]) < 0
    assert results["train_max_error"][1, 0, -1] <= 0.01
