"""The default stream beside River's models, on River's own data, in progressive validation."""

import time
from collections.abc import Callable
from itertools import islice
from typing import Any

import bench
import numpy as np
import pandas as pd
from bench import row
from river import datasets, forest, linear_model, neighbors, preprocessing, tree

MOST_ROWS, TIMED_REPEATS = 5000, 20

Rows = list[tuple[dict[Any, float], Any]]
Peers = dict[str, Callable[[], Any]]

REGRESSORS: Peers = {
    "linear": lambda: linear_model.LinearRegression(intercept_lr=0.1),
    "Bayesian linear": linear_model.BayesianLinearRegression,
    "adaptive tree": lambda: tree.HoeffdingAdaptiveTreeRegressor(seed=0),
    "adaptive forest": lambda: forest.ARFRegressor(seed=0),
    "neighbours": lambda: neighbors.KNNRegressor(engine=neighbors.LazySearch(200)),
}
CLASSIFIERS: Peers = {
    "softmax": linear_model.SoftmaxRegression,
    "adaptive tree": lambda: tree.HoeffdingAdaptiveTreeClassifier(seed=0),
    "adaptive forest": lambda: forest.ARFClassifier(seed=0),
    "neighbours": lambda: neighbors.KNNClassifier(engine=neighbors.LazySearch(200)),
}
DATA: list[tuple[Any, Peers]] = [
    (datasets.TrumpApproval(), REGRESSORS),
    (datasets.ChickWeights(), REGRESSORS),
    (datasets.synth.Friedman(seed=0), REGRESSORS),
    (datasets.synth.FriedmanDrift("gra", position=(1500, 3500), seed=0), REGRESSORS),
    (datasets.synth.Planes2D(seed=0), REGRESSORS),
    (datasets.Phishing(), CLASSIFIERS),
    (datasets.Bananas(), CLASSIFIERS),
    (datasets.ImageSegments(), CLASSIFIERS),
]


def rivers_answers(model: Any, rows: Rows) -> list[Any]:
    answers = []
    for x, y in rows:
        answers.append(model.predict_one(x))
        model.learn_one(x, y)
    return answers


def written(rows: Rows) -> str:
    table = pd.DataFrame([x for x, _ in rows]).astype(float).add_prefix("x")
    path = bench.FOLDER / "stream.csv"
    table.assign(target=[y for _, y in rows]).to_csv(path, index=False)
    return str(path)


def our_answers(rows: Rows, has_classes: bool) -> list[str]:
    labels = ["--set", f"labels=[{','.join({str(y) for _, y in rows})}]"] * has_classes
    with open(written(rows)) as feed:
        return bench.output_of(bench.PROGRAM, "stream", *labels, feed=feed).split()


def error_of(answers: list[Any], rows: Rows, has_classes: bool) -> float:
    """Without the first tenth of the rows, where a model's first guess would rule."""
    pairs = list(zip(answers, (y for _, y in rows), strict=True))[len(rows) // 10 :]
    if has_classes:
        return float(np.mean([str(answer) != str(y) for answer, y in pairs]))
    return float(np.sqrt(np.mean([(float(answer) - y) ** 2 for answer, y in pairs])))


def main() -> None:
    bench.table("Data", "Rows", "kernsieve", "River's best", "Which", "Ratio", "Its µs a row")
    for data, peers in DATA:
        rows, has_classes = list(islice(data, MOST_ROWS)), peers is CLASSIFIERS
        found = []
        for name, make in peers.items():
            start = time.process_time()
            answers = rivers_answers(preprocessing.StandardScaler() | make(), rows)
            microseconds = 1e6 * (time.process_time() - start) / len(rows)
            found.append((error_of(answers, rows, has_classes), name, microseconds))
        ours = error_of(our_answers(rows, has_classes), rows, has_classes)
        best, name, microseconds = min(found)
        row(type(data).__name__, len(rows), ours, best, name, ours / best, f"{microseconds:.0f}")

    friedman: Any = datasets.synth.Friedman(seed=0)
    rows = list(islice(friedman, MOST_ROWS * TIMED_REPEATS))
    path = written(rows)

    def seconds() -> float:
        with open(path) as feed:
            return bench.measure(["stream"], feed=feed).seconds

    bench.table("`stream` on Friedman's ten inputs", "µs a row")
    row("With reading and printing", 1e6 * bench.alternate(seconds)[0] / len(rows))
