"""What checkpoints cost, and what a rank of a team holds."""

import shutil
import subprocess
from functools import partial
from itertools import count

import bench
import h5py
import numpy as np
from bench import FOLDER, OUT, PROGRAM, Study, row, run, table

ROWS, INPUTS, TEAM = 2_000_000, 64, 8
STOPPED = 75


def friedman(samples: int, learner: Study, inputs: int = 16) -> Study:
    problem = {"name": "friedman", "samples": samples, "inputs": inputs}
    return {"problem": problem, "learners": learner}


def slices_needed(study: Study, seconds: float) -> int:
    shutil.rmtree(OUT)
    words = [PROGRAM, "run", bench.written(study), "-o", OUT, "--max-time", f"{seconds:.2f}s"]
    statuses = (subprocess.run(list(map(str, words)), capture_output=True) for _ in count())
    slices, last = next(pair for pair in enumerate(statuses, 1) if pair[1].returncode != STOPPED)
    last.check_returncode()
    return slices


def seconds_in_memory(study: Study) -> float:
    return bench.probe("compute", bench.written(study))["seconds"]


def seconds_with_checkpoints(study: Study) -> float:
    return run(study).seconds


def checkpoints() -> None:
    table("Learner", "Rows", "Without checkpoints, s", "With, s", "Ratio", "Slices of a third")
    cases: list[tuple[Study, int]] = [
        ({"name": "greedy", "max_steps": 2000}, 30000),
        ({"name": "relaxed", "epsilon": 2.2}, 20000),
        ({"name": "rff_ridge", "features": 2000}, 50000),
        ({"name": "auto"}, 10000),
        ({"name": "klms"}, 60000),
        ({"name": "krls_tracker", "budget": 200}, 30000),
    ]
    for learner, samples in cases:
        study = friedman(samples, learner)
        plain, kept = bench.alternate(
            partial(seconds_in_memory, study), partial(seconds_with_checkpoints, study)
        )
        slices = slices_needed(study, kept / 3)
        row(f"`{learner['name']}`", samples, plain, kept, f"{kept / plain:.2f}", slices)


def large_tables() -> dict[str, Study]:
    values = np.random.default_rng(0).integers(0, 1000, (ROWS, INPUTS + 1), np.int16) / 1000
    values[:, -1] = np.sin(3 * values[:, 0]) + values[:, 1]
    with h5py.File(FOLDER / "large.h5", "w") as file:
        file["rows"] = values
    np.savetxt(FOLDER / "large.csv", values, "%.3f", ",")
    return {
        "HDF5": {"name": "table", "file": "large.h5"},
        "CSV": {"name": "table", "file": "large.csv"},
    }


def shares() -> None:
    table("Rows", "Learner", "One rank, MB", f"A rank of {TEAM}, MB", "Share")
    greedy = {"name": "greedy", "max_steps": 10}
    learners: list[Study] = [
        greedy,
        {"name": "rff_ridge", "features": 50},
        {"name": "relaxed_greedy", "epsilon": 1, "max_steps": 10},
        {"name": "auto", "max_steps": 10},
    ]
    cases = [("Generated", friedman(ROWS, learner, INPUTS)) for learner in learners]
    cases += [(kind, {"problem": one, "learners": greedy}) for kind, one in large_tables().items()]
    for kind, study in cases:
        alone, shared = (run(study, ranks, ranks).peak_bytes / 1e6 for ranks in (1, TEAM))
        row(
            kind,
            f"`{study['learners']['name']}`",
            round(alone),
            round(shared),
            f"{shared / alone:.0%}",
        )
