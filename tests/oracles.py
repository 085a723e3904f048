"""The definitions, solved directly and slowly in NumPy."""

import numpy as np
from numpy.polynomial import Polynomial
from scipy.spatial.distance import cdist

PROFILES = {
    "gaussian": lambda r: np.exp(-(r**2) / 2),
    "matern12": lambda r: np.exp(-r),
    "matern32": lambda r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "matern52": lambda r: (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r),
    "inverse_multiquadric": lambda r: (1 + r**2) ** -0.5,
}


def wendland(k, inputs, r):
    """By its definition: k integrals of t times the truncated power, from r to 1."""
    rest = Polynomial([0, 1])  # 1 - r, in which nothing cancels near the edge
    profile = rest ** (inputs // 2 + k + 1)
    for _ in range(k):
        profile = ((1 - rest) * profile).integ()
    return profile(np.maximum(1 - r, 0)) / profile(1)


def gram(kernel, sigma, a, b, degree=3):
    if kernel == "polynomial":
        return (1 + a @ b.T / sigma**2) ** degree
    if kernel.startswith("wendland"):
        return wendland(int(kernel[-1]) // 2, a.shape[1], cdist(a, b) / sigma)
    return PROFILES[kernel](cdist(a, b) / sigma)


def wavy(seed, rows, inputs=3, noise=0.05):
    random = np.random.default_rng(seed)
    x = random.uniform(-1.5, 1.5, (rows, inputs))
    return x, np.sin(2 * x[:, 0]) * x[:, -1] + noise * random.normal(size=rows)


def peaks(points):
    x, y = points.T
    return (
        3 * (1 - x) ** 2 * np.exp(-(x**2) - (y + 1) ** 2)
        - 10 * (x / 5 - x**3 - y**5) * np.exp(-(x**2) - y**2)
        - np.exp(-((x + 1) ** 2) - y**2) / 3
    )


def klms(k, y, step_size):
    """The weights, and the errors before learning."""
    weights, errors = np.zeros(len(y)), np.zeros(len(y))
    for t in range(len(y)):
        errors[t] = y[t] - k[t] @ weights
        weights[t] = step_size * errors[t]
    return weights, errors


def greedy(k, y, steps, rule="f", ridge=0.0, refit_ridge=None):
    """The chosen rows and their weights, with a fresh solve at every step. A number is a beta."""
    chosen, weights = [], np.zeros(0)
    residual, power = y, np.diag(k) + ridge
    for _ in range(steps):
        f, p = np.abs(residual), np.sqrt(np.maximum(power, 1e-300))
        named = {"f": f, "p": p, "f_times_p": f * p, "f_over_p": f / p}
        scores = named[rule].copy() if rule in named else f**rule * p ** (1 - rule)
        scores[chosen] = -1
        chosen.append(int(scores.argmax()))
        columns = k[:, chosen]
        system = columns[chosen] + ridge * np.eye(len(chosen))
        weights = np.linalg.solve(system, y[chosen])
        residual = y - columns @ weights
        if rule != "f":
            power = np.diag(k) + ridge - (columns * np.linalg.solve(system, columns.T).T).sum(1)
    if refit_ridge is not None:
        stacked = np.vstack([columns, refit_ridge**0.5 * np.linalg.cholesky(system).T])
        weights = np.linalg.lstsq(stacked, np.concatenate([y, np.zeros(steps)]))[0]
    return chosen, weights
