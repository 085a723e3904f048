"""The Python estimators beside River and scikit-learn."""

import time
import warnings
from collections.abc import Callable

import bench
import kernsieve
import numpy as np
import races
from bench import row
from river import feature_extraction, linear_model, optim
from sklearn.kernel_ridge import KernelRidge

ROWS, FEATURES_AN_INPUT, CENTRES, SIGMA = 3000, 8, 2000, 8.0


def timed(work: Callable[[], object]) -> Callable[[], float]:
    def side() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return side


def main() -> None:
    warnings.simplefilter("ignore", kernsieve.ExtrapolationWarning)
    census = races.census()
    x, y, test_x = census.x, census.y / census.y.std(), census.test_x
    records = [dict(enumerate(values)) for values in x[:ROWS].tolist()]
    features = FEATURES_AN_INPUT * x.shape[1]

    def our_rows() -> None:
        model = kernsieve.Regressor("rff_klms", sigma=SIGMA, features=features)
        for i in range(ROWS):
            model.partial_fit(x[i : i + 1], y[i : i + 1]).predict(x[i + 1 : i + 2])

    def rivers_rows() -> None:
        model = feature_extraction.RBFSampler(
            gamma=0.5 / SIGMA**2, n_components=FEATURES_AN_INPUT, seed=0
        ) | linear_model.LinearRegression(optim.SGD(0.5 / features))
        for i in range(ROWS):
            model.learn_one(records[i], y[i])
            model.predict_one(records[(i + 1) % ROWS])

    bench.table("From Python", "Peer", "kernsieve, µs a row", "Peer", "Ratio")
    ours, theirs = bench.alternate(timed(our_rows), timed(rivers_rows))
    row(
        f"`partial_fit` and `predict` of one row, {features} features",
        "River's `RBFSampler` and `LinearRegression`",
        *(1e6 * seconds / ROWS for seconds in (ours, theirs)),
        f"{theirs / ours:.1f}×",
    )

    rows = x[:CENTRES], y[:CENTRES]
    model = kernsieve.Regressor(
        "interpolation", kernel="gaussian", sigma=SIGMA, ridge=0.1, scale="none"
    ).fit(*rows)
    peer = KernelRidge(kernel="rbf", gamma=0.5 / SIGMA**2, alpha=0.1).fit(*rows)
    our_norm, their_norm = (float(np.linalg.norm(each.predict(test_x))) for each in (model, peer))
    bench.require_same("The predictions", our_norm, their_norm, 1e-9)
    ours, theirs = bench.alternate(
        timed(lambda: model.predict(test_x)), timed(lambda: peer.predict(test_x)), rounds=9
    )
    row(
        f"`predict` of {len(test_x)} rows, {model.size_} centres",
        "scikit-learn's `KernelRidge`",
        *(1e6 * seconds / len(test_x) for seconds in (ours, theirs)),
        f"{theirs / ours:.1f}×",
    )
