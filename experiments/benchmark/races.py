"""kernsieve beside its peers, on one core."""

from collections.abc import Callable
from functools import partial

import bench
import h5py
import numpy as np
import peers
from bench import CENSUS, CENSUS_GREEDY, CENSUS_KRLS, CENSUS_ROWS, FOLDER, Measured, Study, row
from threadpoolctl import threadpool_info

Rates = dict[str, float]  # seconds for a flop, an exp and a cos
Side = Callable[[], tuple[float, float]]


def split(x: peers.Array, y: peers.Array, rows: int) -> peers.Split:
    return peers.Split(x[:rows], y[:rows], x[rows:], y[rows:])


def census() -> peers.Split:
    table = np.loadtxt(bench.census_path(), skiprows=1)
    table[:, 0] = np.log(table[:, 0])
    table -= table[:CENSUS_ROWS].mean(0)
    return split(table[:, :16] / table[:CENSUS_ROWS, :16].std(0), table[:, 16], CENSUS_ROWS)


def smooth() -> tuple[peers.Split, Study]:
    x = np.random.default_rng(0).uniform(size=(22784 + 2000, 16))
    y = np.sin(2 * x[:, :4].sum(1)) + x[:, 4] * x[:, 5] + (x[:, 6:] - 0.5).sum(1) / 4
    y -= y[:22784].mean()
    np.savetxt(FOLDER / "smooth.csv", np.column_stack([x, y]), delimiter=",")
    return split(x, y, 22784), {
        "name": "table",
        "file": "smooth.csv",
        "train": 22784,
        "shuffle": False,
        "scale": "none",
    }


def ours(problem: Study, learner: Study) -> Side:
    return lambda: (bench.training_seconds(problem, learner), Measured.last("test_mse"))


def our_sine_study() -> tuple[float, float]:
    seconds = bench.run(bench.shipped("drifting-sine", trials=1000)).seconds / 1000
    with h5py.File(bench.OUT / "results.h5") as file:
        return seconds, float(file["test_mse"][()].mean())


def race(
    work: str,
    peer: str,
    sides: tuple[Side, Side],
    tolerance: float,
    limit: Callable[[], float],
    rounds: int = 3,
) -> None:
    """`limit` gives the seconds that the arithmetic alone would take."""
    results = np.array([[side() for side in sides] for _ in range(rounds)])
    bench.require_same(f"The test MSE of {work}", results[0, 0, 1], results[0, 1, 1], tolerance)
    our_seconds, their_seconds = np.median(results[:, :, 0], 0)
    row(
        work,
        peer,
        our_seconds,
        their_seconds,
        f"{their_seconds / our_seconds:.1f}×",
        f"{limit() / our_seconds:.0%}",
    )


def dlib(data: peers.Split, sigma: float, threshold: float) -> tuple[float, float]:
    path = FOLDER / "census.bin"
    np.column_stack(
        [np.vstack([data.x, data.test_x]), np.concatenate([data.y, data.test_y])]
    ).tofile(path)
    seconds, centres, mse = map(
        float,
        bench.output_of(bench.BUILD / "dlib_krls", path, CENSUS_ROWS, sigma, threshold).split(),
    )
    # dlib adds 0.01 to its kernel, so the two agree only nearly.
    bench.require_same("The dictionary size", Measured.last("support_vectors"), centres, 0.02)
    return seconds, mse


def kernel_seconds(rate: Rates) -> float:
    return 48 * rate["flop"] + rate["exp"]  # 16 differences and multiply-adds


def greedy_limit(rate: Rates) -> float:
    return CENSUS_ROWS * 2000 * (2000 * rate["flop"] + kernel_seconds(rate))


def krls_limit(rate: Rates) -> float:
    """Of the last run: a row takes 4·m² operations, with the m centres that there are by then."""
    with h5py.File(bench.OUT / "results.h5") as file:
        m = file["support_vectors"][0, 0]
    return CENSUS_ROWS * float(np.mean(4 * m**2 * rate["flop"] + m * kernel_seconds(rate)))


def refit(flop: float) -> None:
    bench.table(
        "What `refit_ridge` adds to `greedy`",
        "Seconds",
        "One `dsyrk`, s",
        "Ratio",
        "Share of the limit",
    )

    def seconds(every: int, **more: float) -> float:
        study = {"problem": CENSUS, "learners": CENSUS_GREEDY | more, "record": {"every": every}}
        return bench.run(study).last("train_seconds")

    for name, every in [("Solved once, as in `fit`", 2000), ("Solved at 100 records", 20)]:
        # The first run after the peer pays for fresh memory, which would shrink the difference.
        _, plain, refitted, theirs = bench.alternate(
            partial(seconds, every),
            partial(seconds, every),
            partial(seconds, every, refit_ridge=0.1),
            partial(peers.dsyrk_seconds, CENSUS_ROWS, 2000),
            rounds=5,
        )
        added = refitted - plain
        row(name, added, theirs, added / theirs, f"{CENSUS_ROWS * 2000**2 * flop / added:.0%}")


def print_blas_cores() -> None:
    """An old core, from OPENBLAS_CORETYPE or an unknown processor, would slow that side."""
    about = dict(
        line.split(": ", 1) for line in bench.output_of(bench.PROGRAM, "--version").splitlines()[1:]
    )
    theirs = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    print(
        f"kernsieve uses its {about['instruction_set']} loops"
        f" and the BLAS core {about['blas_core']};"
        f" NumPy and SciPy use {' and '.join(sorted(theirs))}."
    )


def main() -> None:
    print_blas_cores()
    data, n, rate = census(), CENSUS_ROWS, bench.probe("loops")
    flop, kernel = rate["flop"], kernel_seconds(rate)
    bench.table("Work", "Peer", "kernsieve, s", "Peer, s", "Ratio", "Share of the arithmetic limit")

    learner = {"name": "rff_klms", "sigma": 4, "features": 1024, "step_size": 0.05}
    race(
        "`rff_klms`, census, 1024 features",
        "scikit-learn",
        (ours(CENSUS, learner), lambda: peers.rff_klms(data, 4, 1024, 0.05)),
        0.05,
        lambda: n * 1024 * (38 * flop + rate["cos"]),
        7,
    )
    race(
        "`klms`, census",
        "NumPy",
        (
            ours(CENSUS, {"name": "klms", "sigma": 4, "step_size": 0.2}),
            lambda: peers.klms(data, 4, 0.2),
        ),
        1e-9,
        lambda: n * n / 2 * (kernel + 2 * flop),
    )
    race(
        "`greedy`, census, 2000 centres",
        "NumPy",
        (ours(CENSUS, CENSUS_GREEDY), lambda: peers.greedy(data, 8, 2000)),
        1e-6,
        lambda: greedy_limit(rate),
    )

    points, problem = smooth()

    def centres() -> float:
        return Measured.last("support_vectors")

    race(
        "`relaxed`, smooth problem",
        "LIBSVM",
        (
            ours(problem, {"name": "relaxed", "kernel": "gaussian", "sigma": 1, "epsilon": 0.2}),
            lambda: peers.libsvm(points, 1, 0.2),
        ),
        0.1,
        lambda: 22784 * centres() * kernel + centres() ** 3 / 3 * flop,
    )
    race(
        "Drifting sine, a trial",
        "NumPy",
        (our_sine_study, lambda: peers.sine_study(200)),
        0.04,
        lambda: 660 * (600 * rate["cos"] + 500 * 208 * flop) + 175000 * rate["exp"],
    )
    race(
        "`krls`, census",
        "dlib",
        (ours(CENSUS, CENSUS_KRLS), lambda: dlib(data, 4, 0.5)),
        0.02,
        lambda: krls_limit(rate),
    )
    refit(flop)

    bench.table("Active set", "Seconds", "Against", "Seconds", "Ratio")
    factor = bench.probe("factor")
    for name in ("add", "remove"):
        row(
            f"{name.capitalize()} one of 1000 rows",
            factor[name],
            "LAPACKE's Cholesky",
            factor["refactor"],
            f"{factor['refactor'] / factor[name]:.0f}×",
        )
    relaxed, greedy = bench.alternate(
        lambda: bench.training_seconds(CENSUS, {"name": "relaxed", "sigma": 8, "epsilon": 75000}),
        lambda: bench.training_seconds(CENSUS, CENSUS_GREEDY | {"max_steps": 1133}),
    )
    row(
        "`relaxed`, census, ε = 75000",
        relaxed,
        "`greedy`, 1133 centres",
        greedy,
        f"{greedy / relaxed:.1f}×",
    )
    print(
        f"\nProducts run at {1e-9 / flop:.0f} GFLOP/s, dgemm at {1e-9 / rate['dgemm_flop']:.0f};"
        f" exp takes {rate['exp'] * 1e9:.2f} ns and cos {rate['cos'] * 1e9:.2f} ns."
    )


if __name__ == "__main__":
    main()
