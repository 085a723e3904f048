"""The survey's tables, and what it does with them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import bench
import numpy as np
import pandas as pd
from bench import FOLDER, PROGRAM, Study

INPUTS = 6
HORIZON = 48  # of a forecast
ANSWERS = ("predict", "interval", "gradient")
SIGMA = 2  # the median distance between rows
FILES = ("save", "load", "export")


@dataclass
class Case:
    name: str
    settings: Study  # of the learner
    jobs: tuple[str, ...] = ("fit", "predict")
    table: str = "numbers"
    keys: Study = field(default_factory=dict)  # of the table
    rows: int = 0  # of the large input; 0 leaves that to the operation counts
    metric: str = "test_mse"  # that the job `run` records
    problem: str = "table"
    sigma: float | None = None  # keeps a stream from adapting, which would change its arithmetic


def frame_of(kind: str, rows: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, (rows, INPUTS))
    if kind == "groups":
        x[:, :3] = x[np.arange(rows) // 10 * 10, :3]
    y = np.sin(3 * x[:, 0]) * x[:, 1] + np.cos(x[:, 2:].sum(1)) + random.normal(0, 0.05, rows)
    frame, codes = pd.DataFrame(x).add_prefix("x"), random.integers(rows // 5, size=rows)
    times = pd.Timestamp("2019-03-01") + pd.to_timedelta(np.arange(rows) * 4000, "s")
    match kind:
        case "weights":
            frame["w"] = random.uniform(0.2, 3, rows)
        case "text":
            frame["x5"] = np.char.add("kind ", (codes % 12).astype(str))
        case "dates":
            frame["x5"] = times
        case "many":
            frame["x5"] = np.char.add("shop ", codes.astype(str))
        case "gaps":
            frame = frame.mask(random.uniform(size=x.shape) < 0.05)
        case "groups":
            y += random.normal(0, 0.3, rows)[np.arange(rows) // 10]
        case "plane":
            frame, y = frame[["x0", "x1"]], np.sin(40 * x[:, 0]) * np.cos(30 * x[:, 1] ** 2)
        case "outputs":
            frame["y2"] = y * x[:, 3]
        case "classes":
            y = np.where(y > 0.5, "yes", "no")
        case "grades":
            y = np.char.add("grade ", np.digitize(y, [-0.2, 0.3, 0.7, 1]).astype(str))
        case "series":
            step = np.arange(rows) * 2 * np.pi
            frame, y = frame[[]], np.sin(step / 24) + np.cos(step / 168) ** 3 + 0.2 * y
    return frame.assign(y=y).round(dict.fromkeys(frame.select_dtypes(float), 6))


@cache
def table_of(kind: str, rows: int, is_new: bool = False) -> tuple[pd.DataFrame, Path]:
    """The rows to learn, or as many new ones. A new series ends with values to forecast."""
    frame, path = frame_of(kind, rows, int(is_new)), FOLDER / f"{kind}-{rows}-{is_new}.csv"
    if is_new and kind == "series":
        frame.iloc[-HORIZON:] = np.nan
    frame.to_csv(path, index=False, na_rep="NA")
    return frame, path


def listed(heading: str) -> list[tuple[str, str]]:
    """The names and summaries in a part of `kernsieve list`."""
    parts = bench.output_of(PROGRAM, "list").split("\n\n")
    (part,) = (part for part in parts if part.startswith(heading))
    return re.findall(r"^  (\w+) +(.*)", part, re.MULTILINE)


def learners() -> Iterator[Case]:
    for heading, own in (("Stream", ("stream",)), ("Batch", ())):
        for name, summary in listed(heading):
            about = bench.output_of(PROGRAM, "list", name)
            settings = {"name": name} | dict.fromkeys(re.findall(r"(\w+) \(required", about), 0.3)
            case = Case(name, settings, ("run", "fit", *own, "predict", "save", "load"))
            case.sigma = SIGMA if "sigma (" in about else None
            if "complex" in summary:
                case.table, case.keys = "outputs", {"targets": ["y", "y2"]}
            if "pegasos" in name:
                case.table = "classes"
            yield case


def features() -> Iterator[Case]:
    auto, linear, online = {"name": "auto"}, {"name": "rls"}, {"name": "online_auto"}
    greedy = {"name": "greedy", "kernel": "matern52", "ridge": 0.01, "max_steps": 300}
    ridge, klms = {"name": "rff_ridge", "features": 200}, {"name": "klms", "step_size": 0.05}
    for kind in ("weights", "text", "dates", "many", "gaps"):
        keys = {"weight": "w"} if kind == "weights" else {}
        yield Case(f"rls, {kind}", linear, ("run", "fit", "predict", "info"), kind, keys, 100_000)
        yield Case(f"online_auto, {kind}", online, ("stream",), kind, keys, 10_000)
        yield Case(f"auto, {kind}", auto, ("fit", "predict"), kind, keys, 400)
    for split, kind in (("group", "groups"), ("time", "dates"), ("blocks", "plane")):
        yield Case(f"rff_ridge, by {split}", ridge, ("fit",), kind, {"validation": split}, 20_000)
    yield Case("auto, groups", auto, ("fit", "interval"), "groups", rows=400)
    yield Case("auto, dense", auto, ("fit", *ANSWERS, *FILES, "inspect"), "plane", rows=20_000)
    choices = ("suggest", "goal", "inspect")
    yield Case("auto, answers", auto, (*ANSWERS[1:], *choices, "export", "report"), rows=1000)
    yield Case("greedy, answers", greedy, (*ANSWERS[1:], *choices, "export"), rows=50_000)
    yield Case("patches, answers", {"name": "patches"}, (*ANSWERS, *FILES), "plane", rows=20_000)
    yield Case("rff_ridge, answers", ridge, ("gradient", "export", "inspect"), rows=50_000)
    yield Case("rff_klms, adapting", {"name": "rff_klms"}, ("stream",), rows=50_000)
    yield Case("online_auto, answers", online, ("interval",), rows=10_000)
    for kind in ("classes", "grades"):
        for settings, rows in ((auto, 400), (greedy, 10_000), (linear, 100_000), (online, 5000)):
            jobs = ("fit", "predict", "probabilities")
            yield Case(f"{settings['name']}, {kind}", settings, jobs, kind, rows=rows)
    series: Study
    for name, series in (("lags", {"lags": [1, 2, 24, 168]}), ("seasons", {"embed": "auto"})):
        jobs = ("fit", "predict", "interval")
        yield Case(f"greedy, {name}", greedy, jobs, "series", series, 20_000)
    yield Case("online_auto, lags", online, ("stream",), "series", {"lags": [1, 24]}, 20_000)
    for name, _ in listed("Kernels"):
        settings = klms | {"kernel": name, "sigma": 5}
        yield Case(f"klms, {name}", settings, ("fit", "predict"), rows=6000)
    for metric in ("normalised_mse", "excess_mse", "regret", "max_power", "fill_distance"):
        settings = {"name": "krls" if metric in ("max_power", "fill_distance") else "rff_klms"}
        yield Case(metric, settings, ("run",), rows=10_000, metric=metric, problem="friedman")
    yield Case(
        "bit_error_rate",
        {"name": "rff_klms"},
        ("run",),
        rows=10_000,
        metric="bit_error_rate",
        problem="channel_equalization",
    )
