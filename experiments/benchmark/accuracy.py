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
from sklearn.metrics import log_loss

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


def abalone() -> pd.DataFrame:
    frame = pd.DataFrame(arff.loadarff(INPUTS / "abalone.arff")[0])
    frame[frame.columns[0]] = frame[frame.columns[0]].str.decode("ascii")
    return frame


def mixed_tables() -> Iterator[Task]:
    yield split("Ames", pd.read_csv(INPUTS / "ames-train.csv").drop(columns="Id"))
    seoul = pd.read_csv(
        INPUTS / "seoul.csv", encoding="latin1", parse_dates=["Date"], dayfirst=True
    )
    yield split("Seoul", seoul, "Rented Bike Count")
    yield split(
        "auto-mpg",
        pd.read_csv(INPUTS / "auto-mpg.data", sep=r"\s+", header=None, na_values="?"),
        "x0",
    )
    yield split("abalone", abalone())


def class_tables() -> Iterator[Task]:
    """The share of the rare class is in the name."""

    def labelled(name: str, frame: pd.DataFrame, classes: pd.Series) -> Task:
        return split(
            name, frame.drop(columns=classes.name).assign(target="c" + classes.astype(str))
        )

    for name in ("phoneme", "saheart"):
        frame = pd.read_csv(bench.public_path(f"{name}.tsv.gz"), sep="\t")
        yield labelled(name, frame, frame["target"])
    census = pd.read_csv(bench.census_path(), sep="\t")
    yield labelled("census, over 200,000 (2%)", census, census["target"] > 200_000)
    if not INPUTS.exists():
        return
    german = pd.read_csv(INPUTS / "german.csv", header=None)
    yield labelled("German credit", german, german[20])
    yield split("penguins, 3 classes", pd.read_csv(INPUTS / "penguins.csv"), "species")
    wine = pd.read_csv(INPUTS / "winequality-white.csv", sep=";")
    yield labelled("wine, 7 grades", wine, wine["quality"])
    yield labelled("wine, from grade 8 (4%)", wine, wine["quality"] >= 8)
    shells = abalone()
    yield labelled("abalone, from 17 rings (5%)", shells, shells.iloc[:, -1] >= 17)


def runs_of(name: str, x: simulators.Array, y: simulators.Array, runs: int) -> Task:
    frame = pd.DataFrame(x).add_prefix("x").assign(target=y)
    return name, frame[:runs], frame[-2000:]


def simulator_runs(runs: int, seeds: int = 1) -> Iterator[Task]:
    for name, (function, bounds) in simulators.ALL.items():
        low, high = np.array(bounds).T
        for seed in range(seeds):
            x = np.random.default_rng(seed).uniform(low, high, (runs + 2000, len(bounds)))
            yield runs_of(name, x, function(*x.T), runs)


def smooth_functions() -> Iterator[Task]:
    for seed, (name, (function, inputs)) in enumerate(simulators.SMOOTH.items()):
        x = np.random.default_rng(seed).uniform(size=(2300, inputs))
        yield runs_of(name, x, function(x.T), 300)


def is_numeric(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column))


def error_of(predictions: object, truth: pd.Series, classes: object = None) -> float:
    """The RMSE, or the log loss of probabilities whose columns are the classes in order."""
    found = np.asarray(predictions)
    if is_numeric(truth):
        return float(np.sqrt(np.mean((found - truth.to_numpy()) ** 2)))
    return float(log_loss(truth, found, labels=classes))


def ours(train: pd.DataFrame, test: pd.DataFrame, seed: int = 0) -> Outcome:
    """Its time is that of the whole command, with the reading and the held-out error."""
    train.to_csv(FOLDER / "train.csv", index=False)
    test.to_csv(FOLDER / "test.csv", index=False)
    seconds = bench.measure(
        ["fit", FOLDER / "train.csv", "-o", FOLDER / "model.h5", "--set", f"seed={seed}"]
    ).seconds
    options = [] if is_numeric(train["target"]) else ["--probabilities"]
    output = bench.output_of(PROGRAM, "predict", FOLDER / "model.h5", FOLDER / "test.csv", *options)
    found = pd.read_csv(io.StringIO(output))
    classes = sorted(found.columns[1:])
    return error_of(found[classes or "prediction"], test["target"], classes), seconds


def least_flops(rows: int) -> float:
    """For the last model, without its search: each patch's factor, or for each of its terms a basis
    and its normal equations, or one factor."""
    with h5py.File(FOLDER / "model.h5") as file:
        if "patch_size" in file:
            return float(len(file["reaches"]) * file["patch_size"][0] ** 3 / 3)
        terms = [file[name] for name in file if name.removeprefix("term_").isdigit()] or [file]
        sizes = [len(term.get("centres", [])) for term in terms]
    return sum(2 * rows * size**2 if size < rows else rows**3 / 3 for size in sizes)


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
    predict = model.predict if is_numeric(train["target"]) else model.predict_proba
    return error_of(predict(x[len(train) :]), test["target"], model.classes_), seconds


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
    compare("Classes, by log loss", class_tables(), boosting)
    compare("Against a Gaussian process", simulator_runs(300), gaussian_process)
    compare("Smooth functions", smooth_functions(), gaussian_process)
    compare("From 20 runs", simulator_runs(20, seeds=4), gaussian_process)


def seeds() -> None:
    table("Over five seeds", "Least error", "Greatest", "Ratio")
    mixed = mixed_tables() if INPUTS.exists() else []
    for name, train, test in [*public_tables(), *mixed]:
        errors = [ours(train, test, seed)[0] for seed in range(5)]
        row(name, f"{min(errors):.5g}", f"{max(errors):.5g}", max(errors) / min(errors))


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
                    int(file["point_count"][0]) if "point_count" in file else len(file["weights"]),
                    measured.seconds,
                    round(measured.peak_bytes / 1e6),
                )
