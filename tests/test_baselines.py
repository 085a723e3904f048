"""Raker, AdaRaker, Vovk-Azoury-Warmuth and Nyström KLMS, against their rules in NumPy."""

import numpy as np
import oracles
import pytest
from harness import complaint, kernsieve, read, sets
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import solve_triangular
from scipy.special import softmax
from table_files import answers, columns_file, fit, named

ROWS = 300
X, Y = oracles.wavy(0, ROWS + 20)
WEIGHTS = np.random.default_rng(1).uniform(0.5, 1.5, ROWS)
RUNS = [slice(0, 14), slice(14, 28), slice(28, 45)]  # of 45 features, at three widths
RAKER = {"features": 45, "widths": [2, 1, 0.5], "ridge": 0.01}


def learnt(lab, x=X, y=Y, **settings):
    """The stored model, and what it predicts for each row in turn and then for the new rows."""
    table = columns_file(lab, **named("x", x[:ROWS]), w=WEIGHTS, y=y[:ROWS])
    settings = {"sigma": 1, "scale": "none", "weight": "w"} | settings
    streamed, fitted = lab.path(".h5"), fit(lab, table, shuffle=False, **settings)
    lines = kernsieve("stream", "-o", streamed, *sets(settings), input=table.read_text()).stdout
    new = columns_file(lab, **named("x", x[ROWS:]))
    after = answers(lab, streamed, new)["prediction"]
    assert_allclose(answers(lab, fitted, new)["prediction"], after, atol=1e-12)
    return read(streamed), np.append(np.array(lines.split()[-ROWS:], float), after)


def maps(stored, runs):
    """For each row, its features in each run."""
    cosines = np.cos(X @ stored["frequencies"] + stored["phases"])
    parts = [cosines[:, run] * np.sqrt(2 / (run.stop - run.start)) for run in runs]
    return list(zip(*parts, strict=True))


class Raker:
    def __init__(self, step, thetas=None):
        self.step, self.losses = step, np.zeros(len(RUNS))
        self.thetas = list(thetas or (np.zeros(run.stop - run.start) for run in RUNS))

    def predict(self, z):
        return softmax(-self.step * self.losses) @ list(map(np.dot, self.thetas, z))

    def learn(self, z, y, weight):
        for p, theta in enumerate(self.thetas):
            error, ridge = theta @ z[p] - y, RAKER["ridge"]
            self.losses[p] += weight * (error**2 + ridge * theta @ theta) / 2
            self.thetas[p] = theta - self.step * weight * (error * z[p] + ridge * theta)


class AdaRaker:
    def __init__(self, step, is_warm):
        self.step, self.is_warm, self.row = step, is_warm, 1
        self.rakers, self.weights = {}, {}  # by the interval, as a range of rows
        self.begin(None)

    def begin(self, thetas):
        for length in (2**j for j in range(20) if self.row % 2**j == 0):
            interval, step = range(self.row, self.row + length), min(0.5, self.step / length**0.5)
            self.rakers[interval], self.weights[interval] = Raker(step, thetas), step
        self.rakers = {rows: raker for rows, raker in self.rakers.items() if self.row in rows}

    def mean(self, of):
        weights = [self.weights[rows] for rows in self.rakers]
        return np.average(list(map(of, self.rakers.values())), axis=0, weights=weights)

    def predict(self, z):
        return self.mean(lambda raker: raker.predict(z))

    def learn(self, z, y, weight):
        loss = (self.predict(z) - y) ** 2 / 2
        for rows, raker in self.rakers.items():
            regret = loss - (raker.predict(z) - y) ** 2 / 2
            self.weights[rows] *= np.exp(raker.step * weight * regret)
            raker.learn(z, y, weight)
        self.row += 1
        thetas = [self.mean(lambda raker, p=p: raker.thetas[p]) for p in range(len(RUNS))]
        self.begin(thetas if self.is_warm else None)


def predictions(learner, features):
    values = []
    for t, z in enumerate(features):
        values.append(learner.predict(z))
        if t < ROWS:
            learner.learn(z, Y[t], WEIGHTS[t])
    return values


def test_raker(lab):
    stored, found = learnt(lab, learner="raker", step_size=0.3, **RAKER)
    assert_allclose(found, predictions(Raker(0.3), maps(stored, RUNS)), atol=1e-12)


@pytest.mark.parametrize("is_warm", [True, False])
def test_adaraker(lab, is_warm):
    stored, found = learnt(lab, learner="adaraker", step_size=2, inherit=is_warm, **RAKER)
    assert_allclose(found, predictions(AdaRaker(2, is_warm), maps(stored, RUNS)), atol=1e-12)
    assert (found[255] != 0) == is_warm


def test_each_run_of_features_has_its_width_and_whole_pairs(lab):
    plain, _ = learnt(lab, learner="rff_klms", features=45, map="pairs")
    stored, _ = learnt(lab, learner="raker", map="pairs", **RAKER)
    for run, width in zip(RUNS, RAKER["widths"], strict=True):
        assert_array_equal(stored["frequencies"][:, run], plain["frequencies"][:, run] / width)
        assert stored["phases"][run.start] == 0


@pytest.mark.parametrize("learner", ["raker", "adaraker"])
def test_too_few_features_for_the_widths_are_refused(lab, learner):
    table = columns_file(lab, **named("x", X), y=Y)
    words = sets({"learner": learner, "features": 5})
    done = kernsieve("fit", table, "-o", lab.path(".h5"), *words, status=2)
    assert "set features to 6 or more" in complaint(done)


def test_vaw_has_the_row_in_its_covariance_before_it_predicts(lab):
    stored, found = learnt(lab, learner="rff_vaw", features=45, ridge=0.3)
    z, expected = np.array(maps(stored, [slice(0, 45)]))[:, 0], []
    for t, row in enumerate(z):
        seen = slice(min(t, ROWS))
        weighted = z[seen].T * WEIGHTS[seen]
        covariance = 0.3 * np.eye(45) + weighted @ z[seen] + np.outer(row, row)
        expected.append(row @ np.linalg.solve(covariance, weighted @ Y[seen]))
    assert_allclose(found, expected, atol=1e-11)


def test_a_study_scores_what_vaw_predicts(lab):
    learner = {"name": "rff_vaw", "features": 45}
    results = lab.learn(lab.table(X, Y, train=40), learner, snapshot=True)
    errors = results["snapshots/config_0/predictions"] - Y[40:]
    assert_allclose(results["test_mse"][0, 0, -1], np.mean(errors**2))


def test_nystrom_klms_is_lms_on_the_features_of_the_first_distinct_rows(lab):
    x = X.copy()
    x[[3, 7]] = x[1]
    stored, found = learnt(lab, x, learner="nystrom_klms", budget=20, step_size=0.4)
    landmarks = np.setdiff1d(np.arange(22), [3, 7])
    assert_array_equal(stored["centres"], x[landmarks])
    k = oracles.gram("gaussian", 1, x[landmarks], x)
    factor = np.linalg.cholesky(k[:, landmarks] + 1e-8 * np.eye(20))
    weights, expected = np.zeros(20), []
    for t, z in enumerate(solve_triangular(factor, k, lower=True).T):
        expected.append(weights @ z)
        if t < ROWS:
            weights += 0.4 * WEIGHTS[t] * (Y[t] - expected[t]) * z * (landmarks <= t)
    assert_allclose(found, expected, atol=1e-10)


def test_nystrom_klms_is_stable_on_rows_in_order_along_a_line(lab):
    x = np.linspace(0, 20, ROWS + 20)[:, None]
    y = np.sin(x[:, 0])
    _, found = learnt(lab, x, y, learner="nystrom_klms", budget=ROWS, threshold=1e-7)
    k = oracles.gram("gaussian", 1, x[:ROWS], x[:ROWS])
    weights = np.zeros(ROWS)
    for t in range(ROWS):
        weights[t] = 0.2 * WEIGHTS[t] * (y[t] - k[t] @ weights)
    assert_allclose(found[:ROWS], np.tril(k, -1) @ weights, atol=1e-3)
