"""Does one of the survey's jobs through the command, Python or the C library."""

import ctypes
import re
import shutil
import subprocess
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import bench
import kernsieve
from bench import FOLDER, OUT, PROGRAM, Study
from everyday import processor_seconds
from survey_cases import Case, table_of

MODEL, PRINTED, SOURCE = FOLDER / "survey.h5", FOLDER / "printed", FOLDER / "model.c"
PICKS = 20
LEARNING = ("run", "fit", "stream", "info")


class Cost(NamedTuple):
    seconds: float  # of the processor
    peak_bytes: float  # of the process, or what a call in Python adds to it


@dataclass
class Job:
    case: Case
    verb: str
    rows: int

    @property
    def table(self) -> Any:
        return table_of(self.case.table, self.rows, self.verb not in LEARNING)

    @property
    def has_classes(self) -> bool:
        return self.case.table in ("classes", "grades")

    @property
    def settings(self) -> Study:
        settings = self.case.settings | self.case.keys
        if self.verb == "stream" and self.case.sigma:
            settings |= {"sigma": self.case.sigma, "scale": "none"}
        if self.verb == "stream" and settings["name"] in ("lms", "rls"):
            settings["scale"] = "none"
        if self.verb == "stream" and self.has_classes:
            settings["labels"] = sorted(set(self.table[0]["y"]))
        return {"learner": settings.pop("name")} | settings

    @property
    def study(self) -> Study:
        """It learns all the rows, and is scored once, on a tenth as many."""
        case, tests = self.case, self.rows // 10
        problem: Study = {"samples": self.rows, "test_samples": tests}
        if case.problem == "table":
            test_file = table_of(case.table, max(tests, 400))[1]
            problem = {"file": str(self.table[1]), "test_file": str(test_file)} | case.keys
        return {
            "problem": {"name": case.problem} | problem,
            "learners": case.settings,
            "record": {"every": 10**9, "metrics": [case.metric, "operations", "support_vectors"]},
        }


def process(*words: object, feed: Path = Path("/dev/null")) -> Cost:
    peak = FOLDER / "peak"
    command = list(map(str, ["time", "--format=%M", f"--output={peak}", *words]))
    with feed.open() as given, PRINTED.open("w") as printed:

        def run() -> None:
            done = subprocess.run(command, stdin=given, stdout=printed, stderr=subprocess.PIPE)
            if done.returncode:
                raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr.decode()}")

        seconds = processor_seconds(run)
    return Cost(seconds, 1024 * int(peak.read_text()))


def by_command(job: Job) -> Cost | None:
    table = job.table[1]
    keys = [f"--set={key}={value}" for key, value in job.settings.items()]
    shutil.rmtree(OUT, ignore_errors=True)
    if job.verb == "run":
        return process(PROGRAM, "run", bench.written(job.study), "-o", OUT)
    words: dict[str, list[object]] = {
        "fit": ["fit", table, "-o", MODEL, *keys],
        "stream": ["stream", *keys],
        "info": ["info", table, *keys],
        "predict": ["predict", MODEL, table],
        "interval": ["predict", MODEL, table, "--interval=0.9"],
        "gradient": ["predict", MODEL, table, "--gradient"],
        "probabilities": ["predict", MODEL, table, "--probabilities"],
        "suggest": ["suggest", MODEL, table, "-n", PICKS],
        "goal": ["suggest", MODEL, table, "-n", PICKS, "--goal=minimum"],
        "load": ["info", MODEL],
        "inspect": ["info", MODEL, "--json"],
        "export": ["export", MODEL, "-o", SOURCE],
        "report": ["report", MODEL, "-o", OUT],
    }
    return process(PROGRAM, *words[job.verb], feed=table) if job.verb in words else None


def by_library(job: Job) -> Cost | None:
    if job.verb in ("run", "info", "report"):
        return None
    keys = [
        f"{key}={item}"
        for key, value in job.settings.items()
        for item in (value if isinstance(value, list) else [value])
    ]
    peak = process(bench.BUILD / "calls", job.verb, job.table[1], MODEL, *keys).peak_bytes
    return Cost(float(PRINTED.read_text()), peak)


def python_call(job: Job) -> Callable[[], object] | None:
    frame, settings = job.table[0], job.settings
    if job.verb in ("fit", "stream"):
        if not settings.keys() & {"targets", "embed", "lags"}:
            settings["target"] = "y"
        new = (kernsieve.Classifier if job.has_classes else kernsieve.Regressor)(**settings)
        return partial(new.fit if job.verb == "fit" else new.partial_fit, frame)
    if job.verb in ("run", "info", "inspect"):
        return None
    model: Any = kernsieve.load(MODEL)
    calls: dict[str, Callable[[], object]] = {
        "predict": lambda: model.predict(frame),
        "interval": lambda: model.predict_interval(frame),
        "gradient": lambda: model.predict_gradient(frame),
        "probabilities": lambda: model.predict_proba(frame),
        "suggest": lambda: model.suggest(frame, PICKS),
        "goal": lambda: model.suggest(frame, PICKS, "minimum"),
        "save": lambda: model.save(MODEL),
        "load": lambda: kernsieve.load(MODEL),
        "export": model.export,
        "report": lambda: model.report(OUT),
    }
    return calls[job.verb]


def peak_so_far() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def by_python(job: Job) -> Cost | None:
    call = python_call(job)
    if not call:
        return None
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from the present size
    before = peak_so_far()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return Cost(processor_seconds(call), peak_so_far() - before)


WAYS = {"command": by_command, "Python": by_python, "C": by_library}
