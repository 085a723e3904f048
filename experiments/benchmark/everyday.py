"""Everyday calls, in processor time, as multiples of a peer's. RACES lists the rows' sources."""

import resource
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import bench
import kernsieve
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

INPUTS = 8


class Race(NamedTuple):
    work: str
    ours: Callable[[], object]
    peer: str
    theirs: Callable[[], object]


def processor_seconds(work: Callable[[], object]) -> float:
    """Of every thread, and of the commands that it runs."""

    def so_far() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = so_far()
    work()
    return so_far() - start


def numbers(rows: int) -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, INPUTS))).add_prefix("x")


def linear_model(x: pd.DataFrame) -> kernsieve.Regressor:
    return kernsieve.Regressor("rls", n_jobs=1).fit(x[:5000], x["x0"][:5000].rename("y"))


def csv_files() -> Iterator[Race]:
    x, table, model = numbers(10**6), bench.FOLDER / "rows.csv", bench.FOLDER / "linear.h5"
    linear_model(x).save(model)
    for digits, decimals in (("4 decimals", 4), ("every digit", None)):
        pl.from_pandas(x).write_csv(table, float_precision=decimals)
        yield Race(
            f"`predict` of 10⁶ CSV rows, {INPUTS} numbers with {digits}",
            partial(bench.measure, ["predict", model, table]),
            "pandas' `read_csv` alone",
            partial(pd.read_csv, table),
        )


def frames() -> Iterator[Race]:
    x, random = numbers(200_000), np.random.default_rng(1)
    seconds = pd.to_timedelta(random.integers(10**8, size=len(x)), "s")
    times = pd.Series(pd.Timestamp("2020-01-01") + seconds)
    columns = {
        "dates": times.dt.normalize(),
        "times": times,
        "times in a zone": times.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris"),
        "text": random.choice(["north", "south", "east", "west", "centre"], len(x)),
    }
    on_array = partial(linear_model(x).predict, np.ascontiguousarray(x))
    for kind, column in columns.items():
        frame = x.assign(x7=column)
        model = linear_model(frame)
        for library, given in (
            ("pandas", frame),
            ("Polars", pl.from_pandas(frame)),
            ("Arrow", pa.table(frame)),
        ):
            yield Race(
                f"Python: `predict` on a frame of {library} with a column of {kind}",
                partial(model.predict, given),
                "The same on an array of numbers",
                on_array,
            )


def answers() -> Iterator[Race]:
    x = numbers(6500).to_numpy()
    known, new, y = x[:1500], x[1500:], np.sin(x[:1500, 0]) * x[:1500, 1]
    process = GaussianProcessRegressor(Matern(3, nu=2.5), alpha=0.01, optimizer=None).fit(known, y)
    settings: dict[str, Any] = {"kernel": "matern52", "ridge": 0.01, "n_jobs": 1}
    model = kernsieve.Regressor("greedy", max_steps=1500, **settings).fit(known, y)

    def one_by_one(predict: Callable[..., object]) -> list[object]:
        return [predict(row[None], return_std=True) for row in new[:300]]

    yield Race(
        "Python: `std` for one row, with 1500 centres",
        partial(one_by_one, model.predict),
        "scikit-learn's Gaussian process",
        partial(one_by_one, process.predict),
    )
    for name in "greedy", "patches", "rff_ridge":
        model = kernsieve.Regressor(name, **settings).fit(known, y)
        yield Race(
            f"Gradients of `{name}`",
            partial(model.predict_gradient, new),
            "Its predictions",
            partial(model.predict, new),
        )


RACES = [csv_files, frames, answers]


def main() -> None:
    bench.table("Work", "Peer", "kernsieve, s", "Peer, s", "Multiple")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", kernsieve.ExtrapolationWarning)
        for race in (race for races in RACES for race in races()):
            ours, theirs = bench.alternate(
                partial(processor_seconds, race.ours), partial(processor_seconds, race.theirs)
            )
            bench.row(race.work, race.peer, ours, theirs, f"{ours / theirs:.1f}")
