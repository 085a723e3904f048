"""The filters that prune against their rules in NumPy, and shortcuts that must change no bit."""

import pickle

import numpy as np
import pytest
from kernsieve import Classifier, Regressor

BUDGET, RIDGE, JITTER = 21, 0.01, 1e-6


def stream(count):
    random = np.random.default_rng(3)
    x = random.normal(size=(count, 3))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + random.normal(0, 0.1, count)


def kernel(a, b):
    return np.exp(-((a[:, None] - b) ** 2).sum(-1) / 2)


def weakest(matrix, values):
    inverse = np.linalg.inv(matrix)
    return np.argmin(abs(inverse @ values) / np.diag(inverse))


def tracked(x, y, forgetting):
    """The centres and weights of the tracker, with every solve made afresh."""
    centres, mean, covariance = x[:0], np.zeros(0), np.zeros((0, 0))
    for point, target in zip(x, y, strict=True):
        centres = np.vstack([centres, point])
        prior = kernel(centres, centres) + JITTER * np.eye(len(centres))
        shares = np.linalg.solve(prior[:-1, :-1], prior[-1, :-1])
        extend = np.vstack([np.eye(len(mean)), shares])
        mean = extend @ mean * np.sqrt(forgetting)
        covariance = prior + forgetting * extend @ (covariance - prior[:-1, :-1]) @ extend.T
        gain = covariance[-1] / (covariance[-1, -1] + RIDGE)
        mean = mean + gain * (target - mean[-1])
        covariance = covariance - np.outer(gain, covariance[-1])
        if len(centres) > BUDGET:
            kept = np.arange(len(centres)) != weakest(prior, mean)
            centres, mean, covariance = centres[kept], mean[kept], covariance[kept][:, kept]
    return centres, np.linalg.solve(kernel(centres, centres) + JITTER * np.eye(BUDGET), mean)


def filter_of(name, **settings):
    return Regressor(name, sigma=1, budget=BUDGET, ridge=RIDGE, scale="none", **settings)


@pytest.mark.parametrize("forgetting", [1, 0.99, 0.7])
def test_the_tracker_follows_its_rules(forgetting):
    x, y = stream(300)
    centres, weights = tracked(x, y, forgetting)
    model = filter_of("krls_tracker", forgetting=forgetting).partial_fit(x, y)
    np.testing.assert_allclose(model.predict(x), kernel(x, centres) @ weights, rtol=0, atol=1e-9)


def test_the_tracker_can_forget_nearly_everything():
    x, y = stream(100)
    model = filter_of("krls_tracker", forgetting=1e-30).partial_fit(x, y)
    assert model.predict(x[-1:]) == pytest.approx(y[-1] / (1 + RIDGE), rel=1e-5)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("krls_tracker", {}), ("krls_tracker", {"forgetting": 0.98}), ("budget_krls", {})],
)
def test_neither_calls_nor_saves_change_a_bit(name, settings):
    x, y = stream(200)
    whole, parts = filter_of(name, **settings).partial_fit(x, y), filter_of(name, **settings)
    for rows in np.split(np.arange(200), [5, 22, 23, 32, 45, 64, 65, 111, *range(150, 200)]):
        parts = pickle.loads(pickle.dumps(parts.partial_fit(x[rows], y[rows])))
    np.testing.assert_array_equal(parts.predict(x), whole.predict(x))


def test_kept_probabilities_are_those_of_a_first_question():
    x, y = stream(300)
    model = Classifier("greedy", sigma=1, max_steps=30)
    for labels in (y > 0, x[:, 1] > 0):
        fresh = pickle.loads(pickle.dumps(model.fit(x, labels)))
        model.predict_proba(x[:1])
        np.testing.assert_array_equal(model.predict_proba(x), fresh.predict_proba(x))
