"""The same work as others would do it. Each returns its training seconds and its test MSE."""

import time
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import SGDRegressor
from sklearn.svm import SVR

Array = NDArray[np.float64]


@dataclass
class Split:
    x: Array
    y: Array
    test_x: Array
    test_y: Array

    def mse(self, predictions: Array) -> float:
        return float(np.mean((predictions - self.test_y) ** 2))


def squared_distances(a: Array, b: Array) -> Array:
    squares: Array = np.maximum((a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T, 0)
    return squares


def rff_klms(data: Split, sigma: float, features: int, step_size: float) -> tuple[float, float]:
    start = time.perf_counter()
    sampler = RBFSampler(gamma=0.5 / sigma**2, n_components=features, random_state=0)
    learner = SGDRegressor(
        penalty=None,
        fit_intercept=False,
        learning_rate="constant",
        eta0=step_size,
        max_iter=1,
        tol=None,
        shuffle=False,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        learner.fit(sampler.fit_transform(data.x), data.y)
    return time.perf_counter() - start, data.mse(learner.predict(sampler.transform(data.test_x)))


def klms(data: Split, sigma: float, step_size: float) -> tuple[float, float]:
    start = time.perf_counter()
    x = data.x / sigma
    halves, weights = (x * x).sum(1) / 2, np.zeros(len(x))
    for t in range(len(x)):
        weights[t] = step_size * (
            data.y[t] - np.exp(x[:t] @ x[t] - halves[:t] - halves[t]) @ weights[:t]
        )
    seconds = time.perf_counter() - start
    return seconds, data.mse(np.exp(-squared_distances(data.test_x / sigma, x) / 2) @ weights)


def greedy(data: Split, sigma: float, steps: int) -> tuple[float, float]:
    """The plain Newton-basis method, with the kernel exp(-r)."""
    start = time.perf_counter()
    basis, residual, rows = np.zeros((steps, len(data.y))), data.y.copy(), []
    norms = (data.x * data.x).sum(1)
    for j in range(steps):
        pick = int(np.abs(residual).argmax())
        squares = np.maximum(norms + norms[pick] - 2 * (data.x @ data.x[pick]), 0)
        squares[pick] = 0
        column = np.exp(-np.sqrt(squares) / sigma) - basis[:j, pick] @ basis[:j]
        basis[j] = column / np.sqrt(column[pick])
        residual -= residual[pick] / basis[j, pick] * basis[j]
        rows.append(pick)
    seconds = time.perf_counter() - start
    weights = np.linalg.solve(basis[:, rows].T @ basis[:, rows], data.y[rows])
    return seconds, data.mse(
        np.exp(-np.sqrt(squared_distances(data.test_x, data.x[rows])) / sigma) @ weights
    )


def dsyrk_seconds(rows: int, columns: int) -> float:
    """NumPy hands this product to dsyrk."""
    basis = np.random.default_rng(0).uniform(size=(rows, columns))
    start = time.perf_counter()
    np.matmul(basis.T, basis)
    return time.perf_counter() - start


def libsvm(data: Split, sigma: float, epsilon: float) -> tuple[float, float]:
    start = time.perf_counter()
    machine = SVR(gamma=0.5 / sigma**2, C=1e6, epsilon=epsilon, cache_size=4000).fit(data.x, data.y)
    return time.perf_counter() - start, data.mse(machine.predict(data.test_x))


def sine_trial(random: np.random.Generator) -> float:
    """All five configurations, scored at every step. Returns their mean MSE."""
    x, test = random.uniform(size=500), random.uniform(size=100)
    rates = np.where(np.arange(500) < 250, 10, 12)
    y, targets = np.sin(rates * x) + random.normal(0, 0.5**0.5, 500), np.sin(rates[:, None] * test)
    gram, weights = np.exp(-50 * (x[:, None] - x) ** 2), np.zeros(500)
    for t in range(500):
        weights[t] = 0.1 * (y[t] - gram[t] @ weights)
    curves = [np.cumsum(weights[:, None] * np.exp(-50 * (x[:, None] - test) ** 2), 0)]
    for count in (10, 50, 100, 500):
        omega, phase = random.normal(0, 10, count), random.uniform(0, 2 * np.pi, count)
        psi, test_psi = ((2 / count) ** 0.5 * np.cos(np.outer(v, omega) + phase) for v in (x, test))
        history = np.zeros((501, count))
        for t in range(500):
            history[t + 1] = history[t] + 0.1 * (y[t] - history[t] @ psi[t]) * psi[t]
        curves.append(history[1:] @ test_psi.T)
    return float(np.mean((np.array(curves) - targets) ** 2))


def sine_study(trials: int) -> tuple[float, float]:
    """Here the seconds are those of one trial, scoring included."""
    random, start = np.random.default_rng(0), time.perf_counter()
    mse = np.mean([sine_trial(random) for _ in range(trials)])
    return (time.perf_counter() - start) / trials, float(mse)
