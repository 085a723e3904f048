"""The benchmark's sections. Each prints a Markdown table; run.sh starts this."""

import gzip
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import accuracy
import answers
import bench
import budgets
import cores
import everyday
import from_python
import large_teams
import long_runs
import numpy as np
import plugins
import races
import relatives
import report_scale
import seasons
import spatial
import streams
import survey
import tuning
import validation
from bench import CENSUS, CENSUS_GREEDY, FOLDER, OUT, PROGRAM, Measured, Study, row, run, table
from long_runs import friedman

UNITS = {"ms": 1e-3, "s": 1, "min": 60, "kB": 1e3, "MB": 1e6, "GB": 1e9}


def wall_seconds(study: Study, ranks: int, team: int) -> float:
    return run(study, ranks, team).seconds


def two_copies(study: Study) -> float:
    """Seconds for two unrelated processes at once, which share only the machine."""
    path, start = bench.written(study), time.perf_counter()
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder, ThreadPoolExecutor() as pool:
        list(
            pool.map(
                lambda name: bench.output_of(PROGRAM, "run", path, "-o", f"{folder}/{name}"), "ab"
            )
        )
        return time.perf_counter() - start


def ranks() -> None:
    table("Whole process", "One rank, s", "Two ranks, s", "Ratio", "Share of 2×", "Ceiling")
    sine = bench.shipped("drifting-sine", trials=4000)
    census = {"problem": CENSUS, "learners": CENSUS_GREEDY | {"max_steps": 3000}}
    for name, study, team in [
        ("Trials: drifting sine, 4000", sine, 1),
        ("Shards: `greedy`, census, 3000 centres", census, 2),
    ]:
        one, two, both = bench.alternate(
            partial(wall_seconds, study, 1, 1),
            partial(wall_seconds, study, 2, team),
            partial(two_copies, study),
        )
        row(name, one, two, f"{one / two:.2f}×", f"{one / two / 2:.0%}", f"{2 * one / both:.2f}×")
    table("`greedy`, census, 2000 centres", "Peak of a rank, MB", "Bound, MB")
    bound = (1.2 * 8 * 2000 * (22784 + 2000) + 1e8) / 1e6
    for count in (1, 2):
        row(
            f"Team of {count}",
            run({"problem": CENSUS, "learners": CENSUS_GREEDY}, count, count).peak_bytes / 1e6,
            bound,
        )


def stream_peak(rows: int, *settings: str) -> float:
    script = f"BEGIN {{ for (i = 0; i < {rows}; i++) print sin(i), cos(3 * i), sin(4 * i) }}"
    with subprocess.Popen(["awk", script], stdout=subprocess.PIPE) as feeder:
        return (
            bench.measure(
                ["stream", *(word for s in ("sigma=1", *settings) for word in ("--set", s))],
                feed=feeder.stdout,
            ).peak_bytes
            / 1e6
        )


def scaling() -> None:
    table("Ten times the rows", "Rows", "Training, s", "Factor", "Peak, MB", "Factor")
    cases: list[tuple[Study, int]] = [
        ({"name": "greedy", "max_steps": 1000}, 22784),
        ({"name": "rff_ridge"}, 22784),
        ({"name": "rff_klms"}, 100000),
        ({"name": "rff_rls", "features": 100}, 100000),
        ({"name": "norma", "window": 200}, 100000),
        ({"name": "window_krls", "window": 50}, 100000),
        ({"name": "budget_krls", "budget": 50}, 100000),
        ({"name": "krls_tracker", "budget": 50}, 100000),
    ]
    for learner, samples in cases:
        (seconds, peak), (more_seconds, more_peak) = (
            (run(friedman(count, learner)).peak_bytes, Measured.last("train_seconds"))[::-1]
            for count in (samples, 10 * samples)
        )
        row(
            " ".join(map(str, learner.values())),
            samples,
            seconds,
            more_seconds / seconds,
            peak / 1e6,
            more_peak / peak,
        )
    large = run(friedman(1000000, {"name": "greedy", "max_steps": 500}), 2, 2)
    print(
        f"\n10⁶ rows and 500 centres on two ranks: {large.seconds:.0f} s,"
        f" and {large.peak_bytes / 1e9:.1f} GB a rank."
    )
    table("`stream`", "Peak at 10⁵ rows, MB", "Peak at 10⁷ rows, MB")
    for settings in (["learner=rff_klms", "features=100"], ["learner=budget_krls", "budget=10"]):
        row(" ".join(settings), stream_peak(10**5, *settings), stream_peak(10**7, *settings))


def save_and_merge(study: Study) -> list[float]:
    """Seconds to compute in memory, to compute and save, to merge and to count; and the peak."""
    path = bench.written(study)
    shutil.rmtree(OUT, ignore_errors=True)
    alone = bench.probe("compute", path)["seconds"]
    saved = bench.measure(["run", path, "-o", OUT, "--task", "1/1"])
    status, merged = bench.measure(["status", OUT]), bench.measure(["merge", OUT])
    return [
        alone,
        saved.seconds,
        merged.seconds,
        status.seconds,
        max(saved.peak_bytes, merged.peak_bytes),
    ]


def saving() -> None:
    table("Runs", "Samples", "Computing, s", "Saving parts", "The merge", "`status`, s", "Peak, MB")
    for runs, samples, rounds in [
        (10000, 500, 7),
        (100000, 500, 3),
        (10000, 3000, 3),
    ]:
        study = bench.shipped("drifting-sine", trials=runs // 5, record={})
        study["problem"]["samples"] = samples
        alone, saved, merged, status, peak = np.median(
            [save_and_merge(study) for _ in range(rounds)], 0
        )
        whole = saved + merged
        row(
            runs,
            samples,
            alone,
            f"{(saved - alone) / whole:.0%}",
            f"{merged / whole:.0%}",
            status,
            peak / 1e6,
        )


def files() -> None:
    table("Reader", "MB", "Seconds", "MB/s")
    header, rows = gzip.decompress(bench.census_path().read_bytes()).split(b"\n", 1)
    for copies in (1, 10):
        path = FOLDER / "table.tsv"
        size = path.write_bytes(header + b"\n" + rows * copies) / 1e6
        (seconds,) = bench.alternate(partial(lambda p: bench.probe("read", p)["seconds"], path))
        row(f"Census × {copies}", size, seconds, size / seconds)
    report = report_scale.measure()
    print(f"\nA report on 100,000 runs: {report.seconds:.0f} s, {report.peak_bytes / 1e9:.2f} GB.")


def planned(plan: str, name: str) -> float:
    ((number, unit),) = re.findall(rf"{name}: ([\d.]+) (\w+)", plan)
    return float(number) * UNITS[unit]


def plans() -> None:
    table("Study", "Seconds", "Planned over measured", "Peak, MB", "Planned over measured")
    for path in sorted(bench.EXPERIMENTS.glob("*.yaml")):
        if path.stem not in ("leaderboard", "pima"):  # one needs a cluster, one a file of yours
            plan, measured = bench.output_of(PROGRAM, "plan", path), run(bench.shipped(path.stem))
            row(
                path.stem,
                measured.seconds,
                f"{planned(plan, 'core time') / measured.seconds:.2f}",
                measured.peak_bytes / 1e6,
                f"{planned(plan, 'memory per rank') / measured.peak_bytes:.2f}",
            )


SECTIONS: dict[str, Callable[[], None]] = {
    "peers": races.main,
    "accuracy": accuracy.main,
    "seeds": accuracy.seeds,
    "patches": spatial.main,
    "validation": validation.main,
    "seasons": seasons.main,
    "sizes": accuracy.sizes,
    "answers": answers.main,
    "streams": streams.main,
    "python": from_python.main,
    "tuning": tuning.main,
    "plugins": plugins.main,
    "everyday": everyday.main,
    "survey": survey.main,
    "budgets": budgets.main,
    "relatives": relatives.main,
    "threads": cores.threads,
    "ranks": ranks,
    "checkpoints": long_runs.checkpoints,
    "shares": long_runs.shares,
    "scaling": scaling,
    "saving": saving,
    "files": files,
    "plans": plans,
    "teams": large_teams.main,
}

if __name__ == "__main__":
    print(bench.output_of(PROGRAM, "--version"))
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
