"""Two threads against one."""

import gzip
from functools import partial

import bench
from bench import CENSUS_GREEDY, FOLDER, row, table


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
