"""Two threads against one, and this build against the first release."""

import gzip
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bench
import races
from bench import (
    CENSUS,
    CENSUS_GREEDY,
    CENSUS_KRLS,
    CENSUS_ROWS,
    FOLDER,
    OUT,
    PROGRAM,
    Measured,
    Study,
    row,
    table,
)

RELEASE = "640428f"


def seconds_on(threads: int, words: list[object]) -> float:
    return bench.measure([*words, "--threads", threads]).seconds


def threads() -> None:
    table("Whole process, on the census", "One thread, s", "Two, s", "Ratio", "Share of 2×")
    census, model, copies = bench.census_path(), FOLDER / "model.h5", FOLDER / "copies.tsv"
    header, rows = gzip.decompress(census.read_bytes()).split(b"\n", 1)
    copies.write_bytes(header + b"\n" + rows * 10)
    greedy = [f"--set={key.replace('name', 'learner')}={v}" for key, v in CENSUS_GREEDY.items()]
    cases: dict[str, list[object]] = {
        "`fit`, by default": ["fit", census, "-o", model],
        "`fit` of `greedy`, 2000 centres": ["fit", census, "-o", model, *greedy],
        "`predict` of ten copies with that model": ["predict", model, copies],
    }
    for name, words in cases.items():
        one, two = bench.alternate(partial(seconds_on, 1, words), partial(seconds_on, 2, words))
        row(name, one, two, f"{one / two:.2f}×", f"{one / two / 2:.0%}")


def released_program() -> Path:
    source = bench.BUILD / f"release-{RELEASE}"
    program = source / "build" / "kernsieve"
    if not program.exists():
        source.mkdir(exist_ok=True)
        archive = subprocess.check_output(
            ["git", "-C", bench.EXPERIMENTS.parent, "archive", RELEASE]
        )
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        bench.output_of("cmake", "-S", source, "-B", program.parent, "-DBUILD_TESTING=OFF")
        bench.output_of("cmake", "--build", program.parent, "--parallel", "--target", "kernsieve")
    return program


def training_seconds(program: Path, learner: Study, errors: list[float]) -> float:
    shutil.rmtree(OUT, ignore_errors=True)
    study = bench.written({"problem": CENSUS, "learners": learner})
    bench.output_of(program, "run", study, "-o", OUT)
    errors.append(Measured.last("test_mse"))
    return Measured.last("train_seconds")


def release() -> None:
    table(
        "Training on the census", "This build, s", "The release, s", "Ratio", "Share of the limit"
    )
    rate = bench.probe("loops")
    cases: dict[str, tuple[Study, Callable[[], float]]] = {
        "`krls`, 274 centres": (CENSUS_KRLS, lambda: races.krls_limit(rate)),
        "`rff_rls`, 500 features": (
            {"name": "rff_rls", "sigma": 4, "features": 500},
            lambda: CENSUS_ROWS * 500 * ((3 * 500 + 32) * rate["flop"] + rate["cos"]),
        ),
        "`greedy`, 2000 centres": (CENSUS_GREEDY, lambda: races.greedy_limit(rate)),
    }
    for name, (learner, limit) in cases.items():
        errors: list[float] = []
        sides = [
            partial(training_seconds, p, learner, errors) for p in (PROGRAM, released_program())
        ]
        ours, theirs = bench.alternate(*sides, rounds=5)
        bench.require_same(f"The test MSE of {name}", errors[0], errors[1], 1e-9)
        row(name, ours, theirs, f"{theirs / ours:.2f}×", f"{limit() / ours:.0%}")
