"""Every learner and feature, as its processor time over what its arithmetic and bytes need.

A row's multiple is seconds / (work + floor), where the floor is what any job costs that way. It
flatters a job whose work is below its floor, so the summary leaves those out.
KERNSIEVE_SURVEY may hold a regular expression, which picks cases by name.
"""

import os
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import bench
import kernsieve
import pandas as pd
from bench import PROGRAM, Measured, row, table
from survey_cases import HORIZON, Case, features, learners
from survey_ways import MODEL, PICKS, PRINTED, SOURCE, WAYS, Cost, Job, by_command, process

CALL_SECONDS = 1e-3  # the floor of a call in Python or C
LEAST_BYTES = 2e6  # smaller peaks count as this
ENOUGH_OPERATIONS, MOST_ROWS = 1e9, 32_000  # either ends the doubling of a learner's rows
REPEATED_SECONDS = 0.01  # a job that is quicker has a second try
PATCH_ROWS = {"plane": 192}  # and otherwise 576
SERIES_LAGS = 4
PATHS = 1000  # behind the interval of a forecast
SHOWN = 15
DRAWING = "import io, matplotlib.figure as m; m.Figure().add_subplot().figure.savefig(io.BytesIO())"


def least(measure: Callable[[], Cost | None]) -> Cost | None:
    first = measure()
    return first and (first if first.seconds > REPEATED_SECONDS else min(first, measure() or first))


def training_operations(case: Case, rows: int) -> float:
    by_command(Job(case, "run", rows))
    return Measured.last("operations")


def large_rows(case: Case) -> int:
    rows = 500
    while rows < MOST_ROWS and training_operations(case, rows) < ENOUGH_OPERATIONS:
        rows *= 2
    return rows


def metric_operations(job: Job, terms: float, term: float) -> float:
    """As the manual's page on results states them."""
    tested = job.rows / 10
    own = {
        "regret": job.rows * terms * (term + terms) + terms**3 / 3,
        "max_power": (job.rows + tested) * terms * (term + terms),
        "fill_distance": (job.rows + tested) * terms * term,
    }
    return tested * terms * term + own.get(job.case.metric, 0)


def operations_of(job: Job, training: float, terms: float, inputs: int) -> float:
    """A term is a kernel value or a feature, and counts as in the metric `operations`."""
    term, rows = 3 * inputs + 22, job.rows
    value = terms * term + (2 * terms**2 if job.case.settings["name"] == "rff_vaw" else 0)
    has_power = job.case.settings["name"] != "online_auto"
    deviation, factor = (value + terms**2, terms**3 / 3) if has_power else (value, 0)
    if job.case.settings["name"] == "patches" or job.case.name == "auto, dense":
        factor *= rows / terms
    paths = HORIZON * PATHS * value if job.case.table == "series" else 0
    picking = rows * (deviation + PICKS * value) + factor
    drawn = (8192 * (inputs + 2) + 33 * 128 * inputs) * value + 64**2 * deviation + factor
    return {
        "run": training + metric_operations(job, terms, term),
        "fit": training,
        "stream": training,
        "predict": rows * value,
        "probabilities": rows * value,
        "gradient": rows * (value + 2 * inputs * terms),
        "interval": rows * deviation + factor + paths,
        "suggest": picking,
        "goal": picking,
        "inspect": drawn,
        "report": drawn,
    }.get(job.verb, 0)


def byte_seconds(job: Job, way: str, rates: dict[str, float]) -> float:
    """For the table, the model's file, and the text that is written."""
    frame, path = job.table
    has_table = job.verb not in ("save", "load", "export", "inspect", "report")
    has_file = job.verb not in ("run", "stream", "info") and (way == "command" or not has_table)
    text = SOURCE.stat().st_size if job.verb == "export" else 0
    if way == "command":
        text += has_table * path.stat().st_size + PRINTED.stat().st_size
    copied = has_table * 8 * frame.size + (MODEL.stat().st_size if has_file else 0)
    return float(text * rates["text"] + copied * rates["copy"])


def model_shape(case: Case, rows: int) -> tuple[float, int]:
    """The terms of one prediction, and the inputs. It fits MODEL if no job does."""
    if case.problem != "table":
        return Measured.last("support_vectors") or 500, 10
    if set(case.jobs) <= {"run", "stream"}:
        return 0, 0
    if "fit" not in case.jobs:
        by_command(Job(case, "fit", rows))
    model = kernsieve.load(MODEL)
    has_patches = "patches" in f"{model.learner} {model.choice_}"
    terms = min(model.size_, PATCH_ROWS.get(case.table, 576)) if has_patches else model.size_
    return terms, len(model.feature_names_in_) if case.table != "series" else SERIES_LAGS


def measure(case: Case, rows: int, rates: dict[str, float]) -> Iterator[dict[str, object]]:
    found = []
    learns = not set(case.jobs).isdisjoint(("fit", "stream"))
    training = training_operations(case, rows) if learns and "run" not in case.jobs else 0
    shape = None if "fit" in case.jobs or "run" in case.jobs else model_shape(case, rows)
    for job in (Job(case, verb, rows) for verb in case.jobs):
        for way, do in WAYS.items():
            if cost := least(partial(do, job)):
                found.append((job, way, cost, byte_seconds(job, way, rates)))
                training = Measured.last("operations") if job.verb == "run" else training
                if job.verb == "run" and case.problem != "table":
                    shape = model_shape(case, rows)
    shape = shape or model_shape(case, rows)
    for job, way, cost, for_bytes in found:
        floor = rates["start"] if way == "command" else CALL_SECONDS
        yield {
            "case": case.name,
            "job": job.verb,
            "way": way,
            "rows": rows,
            "seconds": cost.seconds,
            "work": operations_of(job, training, *shape) * rates["flop"] + for_bytes,
            "floor": rates["drawing"] if job.verb == "report" else floor,
            "peak": max(cost.peak_bytes - (way != "Python") * rates["idle"], LEAST_BYTES),
        }


def machine_rates() -> dict[str, float]:
    idle = min(process(PROGRAM, "--version") for _ in range(9))
    floors = {
        "start": idle.seconds,
        "idle": idle.peak_bytes,
        "drawing": min(process(sys.executable, "-c", DRAWING) for _ in range(2)).seconds,
    }
    return bench.probe("loops") | bench.probe("bytes") | floors


def survey(rates: dict[str, float]) -> pd.DataFrame:
    small: list[dict[str, object]] = []
    large: list[dict[str, object]] = []
    for case in chain(learners(), features()):
        if re.search(os.environ.get("KERNSIEVE_SURVEY", ""), case.name):
            rows = case.rows or large_rows(case)
            small += measure(case, rows // 10, rates)
            large += measure(case, rows, rates)
    before, found = pd.DataFrame(small), pd.DataFrame(large)
    return found.assign(
        multiple=found.seconds / (found.work + found.floor),
        small_seconds=before.seconds,
        small_multiple=before.seconds / (before.work + before.floor),
        time_growth=found.seconds / before.seconds,
        work_growth=found.work / before.work,
        peak_growth=found.peak / before.peak,
    )


def show(title: str, rows: pd.DataFrame) -> None:
    table(title, "Job", "Way", "Rows", "Seconds", "Multiple", "Growth: time", "Work", "Peak")
    columns = ["case", "job", "way", "rows", "seconds", "multiple"]
    for cells in rows[[*columns, "time_growth", "work_growth", "peak_growth"]].to_numpy():
        row(*cells)


def main() -> None:
    rates = machine_rates()
    found, path = survey(rates), bench.BUILD / "survey.csv"
    found.to_csv(path, index=False, float_format="%.4g")
    table("Way", "Jobs", "Above the floor", "Their time over work: median", "Nine in ten within")
    for way, own in found.groupby("way"):
        large = own[own.work > own.floor]
        row(way, len(own), len(large), *(large.seconds / large.work).quantile([0.5, 0.9]))
    worst = found.sort_values("multiple", ascending=False).drop_duplicates(["case", "job"])
    show("Worst", worst.head(SHOWN))
    allowed = 2 * found.work_growth.clip(lower=10)
    show("Outgrowing the work", found[found[["time_growth", "peak_growth"]].max(axis=1) > allowed])
    print(
        f"\nProducts run at {1e-9 / rates['flop']:.0f} GFLOP/s, copies at"
        f" {1e-9 / rates['copy']:.0f} GB/s and numbers in text at {1e-6 / rates['text']:.0f} MB/s."
        f" The command starts in {1e3 * rates['start']:.1f} ms, and Python draws an empty figure in"
        f" {rates['drawing']:.2f} s. Those are the floors, with {1e3 * CALL_SECONDS:g} ms for a"
        f" call. All rows are in {path}."
    )
