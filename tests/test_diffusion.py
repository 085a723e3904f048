"""diffusion_rff_klms against its rule in NumPy, and its graphs."""

import numpy as np
import oracles
import pytest
from harness import assert_same_bits, read
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components
from table_files import columns_file, fit, named

X, Y = oracles.wavy(0, 330)
NETWORK = {"name": "diffusion_rff_klms", "sigma": 1, "features": 45, "step_size": 0.7}


def metropolis(links):
    degrees = links.sum(1)
    weights = links / (1 + np.maximum.outer(degrees, degrees))
    return weights + np.diag(1 - weights.sum(1))


def stored(lab, **settings):
    table = columns_file(lab, **named("x", X[:20]), y=Y[:20])
    model = read(fit(lab, table, learner=NETWORK["name"], sigma=1, features=45, **settings))
    return model, model["state/combination"].reshape(settings["nodes"], -1)


@pytest.mark.parametrize("topology", ["random", "ring", "complete", "none"])
def test_against_numpy(lab, topology):
    settings = {"nodes": 7, "topology": topology, "step_decay": 0.2}
    model, combination = stored(lab, seed=5, **settings)
    eye = np.eye(7)
    links = {
        "random": (combination > 0) - eye,
        "ring": np.roll(eye, 1, 0) + np.roll(eye, -1, 0),
        "complete": 1 - eye,
        "none": 0 * eye,
    }[topology]
    psi = np.sqrt(2 / 45) * np.cos(X @ model["frequencies"] + model["phases"])
    theta, errors, gaps, tests = np.zeros((7, 45)), [], [], []
    for t, rows in enumerate(np.arange(280).reshape(-1, 7), 1):
        error = Y[rows] - (theta * psi[rows]).sum(1)
        theta = metropolis(links) @ (theta + 0.7 / t**0.2 * error[:, None] * psi[rows])
        errors.append(np.mean(error**2))
        gaps.append(theta.var(0).sum())
        tests.append(np.mean((Y[280:] - psi[280:] @ theta[0]) ** 2))
    study = {"seed": 5, "problem": lab.table(X, Y, train=280), "learners": NETWORK | settings}
    results = lab.run(study | {"record": {"every": 7}})
    assert_allclose(results["online_mse"][0, 0], errors, rtol=1e-9)
    assert_allclose(results["disagreement"][0, 0], gaps, rtol=1e-9, atol=1e-25)
    assert_allclose(results["test_mse"][0, 0], tests, rtol=1e-9)


@pytest.mark.parametrize("nodes", [1, 2, 3, 12, 60])
def test_a_random_graph_is_connected_and_has_metropolis_weights(lab, nodes):
    for seed in range(3):
        combination = stored(lab, nodes=nodes, seed=seed)[1]
        assert connected_components(combination)[0] == 1
        assert_array_equal(combination, combination.T)
        assert_allclose(combination, metropolis((combination > 0) - np.eye(nodes)), atol=1e-15)


def test_links_have_their_probability(lab):
    links = np.triu(stored(lab, nodes=60, link_probability=0.3)[1], 1) > 0
    assert links.sum() / (30 * 59) == pytest.approx(0.3, abs=0.04)


def test_one_node_is_rff_klms(lab):
    learners = NETWORK | {"nodes": 1}, NETWORK | {"name": "rff_klms"}
    assert_array_equal(*lab.learn(lab.table(X, Y, train=280), *learners)["test_mse"])


def test_links_help_at_any_count_of_ranks(lab):
    learner = NETWORK | {"sigma": 5, "features": 100, "topology": ["random", "none"]}
    problem = {"name": "quadratic_system", "samples": 3000, "noise_variance": 1}
    study = {"trials": 3, "problem": problem, "learners": learner, "record": {"every": 1000}}
    results = lab.run(study)
    assert_same_bits(results, lab.run(study, ranks=3))
    for metric in "test_mse", "disagreement":
        linked, alone = results[metric][:, :, -1]
        assert (linked < alone).all()


def test_quadratic_system_is_linear_but_for_a_square(lab):
    results = lab.learn({"name": "quadratic_system", "samples": 1}, "lms", snapshot=True)
    x, y = (results[f"snapshots/config_0/test_{name}"] for name in ("inputs", "targets"))
    terms = np.hstack([x, (x[:, :, None] * x[:, None]).reshape(-1, 25)])
    weights = np.linalg.lstsq(terms, y)[0]
    assert_allclose(terms @ weights, y, atol=1e-10)
    assert np.linalg.matrix_rank(weights[5:].reshape(5, 5), 1e-9) == 1
    assert_allclose(np.cov(x.T), np.eye(5), atol=0.2)


def test_a_graph_that_would_seldom_connect_is_refused(lab):
    learner = NETWORK | {"nodes": 100, "link_probability": 0.01}
    assert "0.0461 or more" in lab.refusal({"problem": "peaks", "learners": learner})
