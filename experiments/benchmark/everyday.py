"""Everyday calls, in processor time, as multiples of a peer's. RACES lists the rows' sources."""

import resource
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import bench
import kernsieve
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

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


RACES = [csv_files, frames]


def main() -> None:
    bench.table("Work", "Peer", "kernsieve, s", "Peer, s", "Multiple")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", kernsieve.ExtrapolationWarning)
        for race in (race for races in RACES for race in races()):
            ours, theirs = bench.alternate(
                partial(processor_seconds, race.ours), partial(processor_seconds, race.theirs)
            )
            bench.row(race.work, race.peer, ours, theirs, f"{ours / theirs:.1f}")
