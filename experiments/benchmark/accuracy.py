"""The default `fit` beside CatBoost and a Gaussian process, each with its defaults."""

import io
import os
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import bench
import h5py
import numpy as np
import pandas as pd
import simulators
from bench import FOLDER, PROGRAM, row, table
from catboost import CatBoostClassifier, CatBoostRegressor
from scipy.io import arff
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

DATA = Path(os.environ.get("KERNSIEVE_DATA", ""))
INPUTS = DATA / "../inputs"
STANDARD = (
    "airfoil autompg concrete elevators energy kin40k pendulum pol protein pumadyn32nm sml yacht"
)
Outcome = tuple[float, float]  # the error, and the seconds of training
Task = tuple[str, pd.DataFrame, pd.DataFrame]  # the target is the last column


def split(name: str, frame: pd.DataFrame, target: str | None = None) -> Task:
    """Every fifth row is a test row."""
    frame = frame.rename(columns=lambda name: name if isinstance(name, str) else f"x{name}")
    frame["target"] = frame.pop(target or frame.columns[-1])
    is_test = np.arange(len(frame)) % 5 == 4
    return name, frame[~is_test], frame[is_test]


def public_tables() -> Iterator[Task]:
    for name in STANDARD.split():
        yield split(name, pd.read_csv(bench.public_path(f"{name}.csv.gz"), header=None))
    yield split("census", pd.read_csv(bench.census_path(), sep="\t"))
    yield split("cpu_act", pd.read_csv(bench.public_path("573_cpu_act.tsv.gz"), sep="\t"))
    if INPUTS.exists():
        yield split("wine", pd.read_csv(INPUTS / "winequality-white.csv", sep=";"))


def mixed_tables() -> Iterator[Task]:
    yield split("Ames", pd.read_csv(INPUTS / "ames-train.csv").drop(columns="Id"))
    seoul = pd.read_csv(
        INPUTS / "seoul.csv", encoding="latin1", parse_dates=["Date"], dayfirst=True
    )
    yield split("Seoul", seoul, "Rented Bike Count")
    german = pd.read_csv(INPUTS / "german.csv", header=None)
    german[20] = german[20].map({1: "good", 2: "bad"})
    yield split("German credit", german)
    yield split(
        "auto-mpg",
        pd.read_csv(INPUTS / "auto-mpg.data", sep=r"\s+", header=None, na_values="?"),
        "x0",
    )
    abalone = pd.DataFrame(arff.loadarff(INPUTS / "abalone.arff")[0])
    abalone[abalone.columns[0]] = abalone[abalone.columns[0]].str.decode("ascii")
    yield split("abalone", abalone)


def simulator_runs() -> Iterator[Task]:
    for name, (function, bounds) in simulators.ALL.items():
        low, high = np.array(bounds).T
        x = np.random.default_rng(0).uniform(low, high, (2300, len(bounds)))
        frame = pd.DataFrame(x).add_prefix("x").assign(target=function(*x.T))
        yield name, frame[:300], frame[300:]


def is_numeric(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column))


def error_of(predictions: object, truth: pd.Series) -> float:
    found = np.asarray(predictions)
    if is_numeric(truth):
        return float(np.sqrt(np.mean((found - truth.to_numpy()) ** 2)))
    return float(np.mean(found != truth.to_numpy()))


def ours(train: pd.DataFrame, test: pd.DataFrame) -> Outcome:
    """Its time is that of the whole command, with the reading and the held-out error."""
    train.to_csv(FOLDER / "train.csv", index=False)
    test.to_csv(FOLDER / "test.csv", index=False)
    seconds = bench.measure(["fit", FOLDER / "train.csv", "-o", FOLDER / "model.h5"]).seconds
    output = bench.output_of(PROGRAM, "predict", FOLDER / "model.h5", FOLDER / "test.csv")
    return error_of(pd.read_csv(io.StringIO(output))["prediction"], test["target"]), seconds


def least_flops(rows: int) -> float:
    """For the last model, without its search: a basis and its normal equations, or one factor."""
    with h5py.File(FOLDER / "model.h5") as file:
        centres = len(file.get("centres", []))
    return 2 * rows * centres**2 if centres < rows else rows**3 / 3


def boosting(train: pd.DataFrame, test: pd.DataFrame) -> Outcome:
    """It gets a date as a number, and text as categories."""
    x = pd.concat([train, test]).drop(columns="target")
    for name in x.select_dtypes("datetime"):
        x[name] = x[name].astype("int64").astype(float)
    texts = [name for name in x if not is_numeric(x[name])]
    x[texts] = x[texts].astype(object).fillna("NA")
    kind = CatBoostRegressor if is_numeric(train["target"]) else CatBoostClassifier
    model = kind(thread_count=1, verbose=0, allow_writing_files=False, cat_features=texts)
    start = time.perf_counter()
    model.fit(x[: len(train)], train["target"])
    seconds = time.perf_counter() - start
    return error_of(model.predict(x[len(train) :]), test["target"]), seconds


def gaussian_process(train: pd.DataFrame, test: pd.DataFrame) -> Outcome:
    """On standardised inputs. Restarts and a least width keep it from collapsing."""
    x, new = (frame.drop(columns="target").to_numpy() for frame in (train, test))
    kernel = kernels.ConstantKernel() * kernels.RBF(np.ones(x.shape[1]), (0.1, 1e5))
    model = GaussianProcessRegressor(
        kernel, normalize_y=True, n_restarts_optimizer=9, random_state=0
    )
    start = time.perf_counter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit((x - x.mean(0)) / x.std(0), train["target"])
    seconds = time.perf_counter() - start
    return error_of(model.predict((new - x.mean(0)) / x.std(0)), test["target"]), seconds


def compare(
    title: str, tasks: Iterator[Task], peer: Callable[[pd.DataFrame, pd.DataFrame], Outcome]
) -> None:
    table(title, "Error", "The peer's", "Ratio", "Seconds", "The peer's", "Share of the limit")
    results, flop = [], bench.probe("loops")["flop"]
    for name, train, test in tasks:
        (own, seconds), (other, other_seconds) = ours(train, test), peer(train, test)
        limit = least_flops(len(train)) * flop
        results.append([np.log(own / other), seconds, other_seconds, limit])
        share = f"{limit / seconds:.0%}"
        row(name, f"{own:.5g}", f"{other:.5g}", own / other, seconds, other_seconds, share)
    logs, seconds, other_seconds, limit = np.sum(results, 0)
    if len(results) > 1:
        mean, share = np.exp(logs / len(results)), f"{limit / seconds:.0%}"
        row("Geometric mean, and total", "", "", mean, seconds, other_seconds, share)


def main() -> None:
    compare("Against CatBoost", public_tables(), boosting)
    census, rows = pd.read_csv(bench.census_path(), sep="\t"), bench.CENSUS_ROWS
    compare("The study's split", iter([("census", census[:rows], census[rows:])]), boosting)
    if INPUTS.exists():
        compare("With text and gaps", mixed_tables(), boosting)
    compare("Against a Gaussian process", simulator_runs(), gaussian_process)


def sizes() -> None:
    table("`fit`, 8 inputs", "Rows", "Centres", "Seconds", "Peak, MB")
    for noise, counts in [(1, [500_000, 5_000_000]), (0, [100_000, 1_000_000])]:
        for count in counts:
            random = np.random.default_rng(0)
            x = random.uniform(size=(count, 8))
            y = (
                np.sin(np.pi * x[:, 0] * x[:, 1])
                + np.abs(x[:, 2] - 0.5)
                + x[:, 3]
                + 0.1 * noise * random.normal(size=count)
            )
            with h5py.File(FOLDER / "large.h5", "w") as file:
                file["rows"] = np.column_stack([x, y])
            measured = bench.measure(["fit", FOLDER / "large.h5", "-o", FOLDER / "model.h5"])
            with h5py.File(FOLDER / "model.h5") as file:
                row(
                    "Noisy" if noise else "Exact",
                    count,
                    len(file["weights"]),
                    measured.seconds,
                    round(measured.peak_bytes / 1e6),
                )
