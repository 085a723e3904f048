"""A sharded `greedy` on more ranks than there are: their work is measured, the network is not."""

import math
import shutil
from dataclasses import astuple, dataclass

import bench
import matplotlib.pyplot as plt
import numpy as np
from bench import BUILD, CENSUS_GREEDY, FOLDER, OUT, row, table
from long_runs import friedman
from peers import Array

REPLAY = BUILD / "replay"
ROWS, RANKS = 10**6, 1024
MEASURED = (4, 16, 64, 256)  # ranks, each with as many rows; more do not fit in 24 GB
TIMED_MEMBERS = 8
# Both sides take their quickest run, since the line to 1024 would magnify the machine's noise.
REPEATS_ALONE, REPEATS_A_MEMBER = 3, 9
LATENCY, BANDWIDTH = 2e-6, 10e9  # of each of a collective's log2(ranks) stages


@dataclass
class Team:
    ranks: float
    alone: float  # the seconds that one rank takes for all of the rows
    work: float  # the slowest timed member's seconds in each stretch between collectives, summed
    collectives: float
    bytes: float
    merge: float

    @property
    def network(self) -> float:
        return math.log2(self.ranks) * (self.collectives * LATENCY + self.bytes / BANDWIDTH)

    @property
    def efficiency(self) -> float:
        return (self.alone + self.merge) / self.ranks / (self.work + self.network + self.merge)


def merge_seconds() -> float:
    """Of one run with as many records; its rows do not matter."""
    shutil.rmtree(OUT, ignore_errors=True)
    study = bench.written(friedman(2048, CENSUS_GREEDY))
    bench.measure(["run", study, "-o", OUT, "--task", "1/1"])
    return bench.measure(["merge", OUT]).seconds


def measured(work: bench.Study, ranks: int, merge: float, repeats: int = REPEATS_A_MEMBER) -> Team:
    study, log = bench.written(work), FOLDER / "log"

    def stretches(size: int, rank: int) -> Array:
        return np.loadtxt(bench.output_of(REPLAY, study, size, log, rank).splitlines(), ndmin=2)

    log.write_bytes(b"")
    alone = min(stretches(1, 0)[0, 0] for _ in range(REPEATS_ALONE))
    bench.output_of(REPLAY, study, ranks, log)
    members = np.unique(np.linspace(0, ranks - 1, TIMED_MEMBERS, dtype=int))
    timed = np.array([[stretches(ranks, k) for k in members] for _ in range(repeats)])
    quickest = timed[timed[..., 0].sum(2).argmin(0), range(len(members)), :, 0]  # whole runs
    return Team(
        ranks=ranks,
        alone=alone,
        work=quickest.max(0).sum(),
        collectives=timed.shape[2] - 1,
        bytes=timed[0, 0, :, 1].sum(),
        merge=merge,
    )


def extended(smaller: Team, larger: Team) -> Team:
    """Along the line through both. What fell between them is taken to fall no further."""
    first, last = np.array(astuple(smaller)), np.array(astuple(larger))
    reach = (RANKS - larger.ranks) / (larger.ranks - smaller.ranks)
    team = Team(*(last + reach * np.maximum(last - first, 0)))
    team.alone = larger.alone * RANKS / larger.ranks
    return team


def plot(teams: list[Team]) -> None:
    figure, axes = plt.subplots(figsize=(6.4, 3.4), layout="constrained")
    names, top = [f"{team.ranks:.0f}" for team in teams], np.zeros(len(teams))
    names[-1] += "\n(extrapolated)"
    for label, seconds in {
        "Work": [team.work for team in teams],
        "Network, simulated": [team.network for team in teams],
        "Merge": [team.merge for team in teams],
    }.items():
        bars = axes.bar(names, seconds, bottom=top, label=label)
        bars[-1].set_alpha(0.5)
        top += seconds
    axes.bar_label(bars, [f"{team.efficiency:.0%}" for team in teams])
    axes.plot(names, [team.alone / team.ranks for team in teams], "k_", ms=40, label="Ideal")
    axes.set(xlabel=f"Ranks, with {ROWS / RANKS:.0f} rows each", ylabel="Seconds")
    axes.margins(y=0.1)
    figure.legend(loc="outside right upper", markerscale=0.4)
    figure.savefig(BUILD / "large-teams.png", dpi=110)


def main() -> None:
    (merge,) = bench.alternate(merge_seconds)
    teams = [
        measured(friedman(ROWS * ranks // RANKS, CENSUS_GREEDY), ranks, merge) for ranks in MEASURED
    ]
    teams.append(extended(*teams[-2:]))
    table(
        "Ranks",
        "Rows",
        "One rank, s",
        "Work, s",
        "Collectives",
        "Simulated network, s",
        "Merge, s",
        "Efficiency",
    )
    for team in teams:
        row(
            round(team.ranks) if team.ranks in MEASURED else f"{RANKS}, extrapolated",
            round(ROWS * team.ranks / RANKS),
            team.alone,
            team.work,
            round(team.collectives),
            team.network,
            team.merge,
            f"{team.efficiency:.0%}",
        )
    plot(teams)
