"""Runs the program and the probe, and prints rows of figures."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import yaml

EXPERIMENTS = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ["KERNSIEVE_BUILD"])
PROGRAM = BUILD / "kernsieve"
SCRATCH = tempfile.TemporaryDirectory(dir=BUILD)
FOLDER = Path(SCRATCH.name)
OUT = FOLDER / "out"
CENSUS_ROWS = 17088
CENSUS = {
    "name": "table",
    "file": "574_house_16H.tsv.gz",
    "train": CENSUS_ROWS,
    "shuffle": False,
    "log": ["P1"],
}
CENSUS_GREEDY = {"name": "greedy", "kernel": "matern12", "sigma": 8, "max_steps": 2000}
CENSUS_KRLS = {"name": "krls", "sigma": 4, "threshold": 0.5}

Study = dict[str, Any]


def output_of(*words: object, feed: Any = None) -> str:
    command = list(map(str, words))
    return subprocess.run(command, check=True, stdin=feed, capture_output=True, text=True).stdout


def probe(*words: object) -> dict[str, float]:
    return {
        name: float(value)
        for name, value in map(str.split, output_of(BUILD / "probe", *words).splitlines())
    }


def public_path(file: str) -> Path:
    """Under KERNSIEVE_DATA, or else fetched."""
    folder = os.environ.get("KERNSIEVE_DATA")
    found = next(Path(folder).rglob(file), None) if folder else None
    return found or Path(output_of(PROGRAM, "fetch", file).strip())


def census_path() -> Path:
    return public_path(str(CENSUS["file"]))


def written(study: Study) -> Path:
    path = FOLDER / "study.yaml"
    path.write_text(yaml.safe_dump(study))
    return path


def shipped(name: str, **changes: object) -> Study:
    study: Study = yaml.safe_load((EXPERIMENTS / f"{name}.yaml").read_text())
    return study | changes


@dataclass
class Measured:
    seconds: float  # of the whole process
    peak_bytes: float  # of the largest rank

    @staticmethod
    def last(name: str) -> float:
        """The first configuration's value at the last step, as a mean over trials."""
        with h5py.File(OUT / "results.h5") as file:
            return float(file[name][0, :, -1].mean())


def measure(words: Sequence[object], ranks: int = 0, feed: Any = None) -> Measured:
    peaks = FOLDER / "peaks"
    peaks.unlink(missing_ok=True)
    launcher = ["mpirun", "--oversubscribe", "-n", ranks] if ranks else []
    command = [*launcher, "time", "--format=%M", "--append", f"--output={peaks}", PROGRAM, *words]
    start = time.perf_counter()
    subprocess.run(
        list(map(str, command)),
        check=True,
        stdin=feed,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    return Measured(time.perf_counter() - start, 1024 * max(map(int, peaks.read_text().split())))


def run(study: Study, ranks: int = 0, team: int = 1) -> Measured:
    shutil.rmtree(OUT, ignore_errors=True)
    return measure(["run", written(study), "-o", OUT, "--ranks-per-trial", team], ranks)


def training_seconds(problem: Study, learner: Study) -> float:
    return run({"problem": problem, "learners": learner}).last("train_seconds")


def alternate(*sides: Callable[[], float], rounds: int = 3) -> list[float]:
    """The median of each side's seconds, the sides taking turns."""
    return [
        statistics.median(times)
        for times in zip(*([side() for side in sides] for _ in range(rounds)), strict=True)
    ]


def require_same(what: str, ours: float, theirs: float, tolerance: float) -> None:
    if not abs(ours - theirs) <= tolerance * abs(theirs):
        raise SystemExit(f"{what} differs: {ours} here, {theirs} from the peer")


def table(*headings: str) -> None:
    print()
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells: object) -> None:
    print(
        "| "
        + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
        + " |",
        flush=True,
    )
