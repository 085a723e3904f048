"""The default `fit` on dense points in a plane, beside GPBoost and SciPy, and on two cores."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import bench
import gpboost
import h5py
import kernsieve
import large_teams
import numpy as np
import scipy.io
from accuracy import DATA
from bench import FOLDER, row, table
from matplotlib.cbook import get_sample_data
from peers import Array
from scipy.interpolate import RBFInterpolator

ETOPO = Path("/usr/share/ferret-vis/data/etopo5.cdf")
TEAMS = (4, 32)  # each rank holds the whole model, so many more do not fit in 24 GB
Task = tuple[str, Array, Array, float]  # rows to learn and to predict, and the peer's smoothness


def error_of(predictions: Array, rows: Array) -> float:
    return float(np.sqrt(np.mean((predictions - rows[:, -1]) ** 2)))


def tasks() -> Iterator[Task]:
    heights = np.load(get_sample_data("jacksboro_fault_dem.npz", asfileobj=False))["elevation"]
    cells = np.column_stack([*np.indices(heights.shape).reshape(2, -1), heights.ravel()])
    cells = cells[np.random.default_rng(0).permutation(len(cells))[:75000]].astype(float)
    yield "Jacksboro terrain", cells[np.arange(75000) % 5 != 4], cells[4::5], 1.5
    for path in DATA.rglob("heaton19sat.mat"):
        found = scipy.io.loadmat(path)
        train, test = (
            np.column_stack([found[x].T, found[y].ravel()])
            for x, y in [("x", "meas"), ("xtrg", "truetrg")]
        )
        yield "Heaton's temperatures", train, test, 0.5


def ours(train: Array, test: Array) -> tuple[float, float, float]:
    """The error, and the seconds to fit and to predict."""
    start = time.perf_counter()
    model = kernsieve.Regressor(n_jobs=1).fit(train[:, :-1], train[:, -1])
    fitted = time.perf_counter()
    error = error_of(model.predict(test[:, :-1]), test)
    return error, fitted - start, time.perf_counter() - fitted


def vecchia(train: Array, test: Array, smoothness: float) -> tuple[float, float]:
    start, mean = time.perf_counter(), train[:, -1].mean()
    model = gpboost.GPModel(
        gp_coords=train[:, :-1],
        cov_function="matern",
        cov_fct_shape=smoothness,
        gp_approx="vecchia",
        num_parallel_threads=1,
    )
    model.fit(y=train[:, -1] - mean)
    predictions = mean + model.predict(gp_coords_pred=test[:, :-1])["mu"]
    return error_of(predictions, test), time.perf_counter() - start


def earth() -> Array:
    with scipy.io.netcdf_file(ETOPO, mmap=False) as file:
        longitudes, latitudes, heights = (
            file.variables[name][:].astype(float) for name in ("ETOPO05_X", "ETOPO05_Y", "ROSE")
        )
    cells = np.column_stack([a.ravel() for a in (*np.meshgrid(longitudes, latitudes), heights)])
    return cells[np.random.default_rng(0).permutation(len(cells))]


def stored(rows: Array) -> Path:
    with h5py.File(path := FOLDER / "rows.h5", "w") as file:
        file["rows"] = rows
    return path


def fit_seconds(path: Path, threads: int, *settings: str) -> float:
    words = [word for setting in settings for word in ("--set", setting)]
    return bench.measure(["fit", path, "-o", FOLDER / "m.h5", "--threads", threads, *words]).seconds


def share_of_limit(rows: Array) -> None:
    """Each row lies in three patches, and each patch needs its kernel values and their factor."""
    size, rates = 192, bench.probe("loops")
    limit = 3 * len(rows) / size * (size**3 / 3 * rates["flop"] + size**2 / 2 * rates["exp"])
    seconds = fit_seconds(stored(rows), 1, "learner=patches", "sigma=0.5")
    print(
        f"\nThe solves of 10⁶ heights need {limit:.2f} s, and `fit` of `patches` {seconds:.2f} s."
    )


def two_cores(rows: Array) -> None:
    table("10⁶ heights", "One core, s", "Two, s", "Ratio")
    path, given = stored(rows), {"name": "patches", "sigma": 0.5}
    study = {
        "problem": {"name": "table", "file": str(path), "train": len(rows)},
        "learners": given,
        "record": {"metrics": ["train_seconds"]},
    }

    def rank_seconds(ranks: int) -> float:
        return bench.run(study, ranks, ranks).last("train_seconds")

    works: dict[str, Callable[[int], float]] = {
        "`fit`, threads": partial(fit_seconds, path),
        "`fit` of `patches`, threads": lambda n: fit_seconds(path, n, "learner=patches"),
        "Training `patches`, ranks": rank_seconds,
    }
    for name, seconds in works.items():
        one, two = bench.alternate(partial(seconds, 1), partial(seconds, 2))
        row(name, one, two, one / two)
    table("Ranks", "One rank, s", "Work, s", "Simulated network, s", "Efficiency")
    for ranks in TEAMS:
        team = large_teams.measured(study, ranks, merge=0, repeats=1)
        row(ranks, team.alone, team.work, team.network, f"{team.efficiency:.0%}")


def main() -> None:
    table("Table", "Error", "GPBoost's", "Seconds", "GPBoost's", "Ratio")
    for name, train, test, smoothness in tasks():
        (error, *times), (other, seconds) = ours(train, test), vecchia(train, test, smoothness)
        row(name, f"{error:.4g}", f"{other:.4g}", sum(times), seconds, seconds / sum(times))
    cells = earth()
    train, test = cells[: 10**6], cells[10**6 : 2 * 10**6]
    table("10⁶ heights, and as many predictions", "Error", "Fitting, s", "Predicting, s")
    error, *times = ours(train, test)
    row("kernsieve", f"{error:.4g}", *times)
    start = time.perf_counter()
    peer = RBFInterpolator(train[:, :-1], train[:, -1], neighbors=30)
    fitted = time.perf_counter()
    error = error_of(peer(test[:, :-1]), test)
    row("SciPy", f"{error:.4g}", fitted - start, time.perf_counter() - fitted)
    whole = bench.measure(["fit", stored(cells), "-o", FOLDER / "m.h5", "--threads", 1])
    print(f"\nAll {len(cells)} heights: {whole.seconds:.0f} s, {whole.peak_bytes / 1e9:.1f} GB.")
    share_of_limit(train)
    two_cores(train)
