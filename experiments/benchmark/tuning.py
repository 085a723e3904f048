"""`tune: true` beside the best test error on a fine grid, which no honest choice can count on."""

import bench
import h5py
import numpy as np
from bench import Study, row

ROUGH = 5  # the last learners, which are slow, and whose default kernel is not the Gaussian
SLOW = ("extended_krls", "relaxed_online")  # so they get 500 rows


def between(low: float, high: float, count: int) -> list[float]:
    return [float(f"{value:.3g}") for value in np.geomspace(low, high, count)]


def grids(deviation: float) -> list[tuple[Study, Study]]:
    """Each learner with its size, and the values of its parameters other than sigma."""
    steps, ridges = between(0.02, 1.8, 12), between(1e-10, 1, 11)
    tolerances = between(1e-4 * deviation, deviation / 2, 8)
    shrinking = {"step_size": steps, "ridge": [0, 1e-4, 1e-3]}
    coherent = {"step_size": steps[::2], "coherence": [0.5, 0.8, 0.95, 0.99]}
    return [
        ({"name": "lms"}, {"step_size": between(1e-4, 1.8, 30), "normalized": [True, False]}),
        ({"name": "klms"}, {"step_size": steps}),
        ({"name": "norma"}, shrinking),
        ({"name": "sparse_klms"}, {"step_size": steps[::2], "threshold": [1e-6, 1e-3, 0.1]}),
        ({"name": "qklms"}, {"step_size": steps, "radius": [0.01, 0.1, 0.3, 1]}),
        ({"name": "knlms"}, {"step_size": steps, "coherence": [0.5, 0.7, 0.8, 0.9, 0.95, 0.99]}),
        ({"name": "rls"}, {"ridge": ridges, "forgetting": [1, 0.999, 0.99]}),
        ({"name": "kap"}, coherent | {"ridge": [0.01, 1]}),
        ({"name": "kapa"}, {"step_size": steps[::2], "normalized": [True, False]}),
        ({"name": "kapsm"}, {"step_size": steps}),
        ({"name": "phypass"}, coherent),
        ({"name": "l1_klms"}, coherent | {"lasso": [0, 1e-3]}),
        ({"name": "budget_klms", "budget": 100}, coherent),
        ({"name": "budget_qklms", "budget": 100}, {"step_size": steps, "radius": [0.1, 0.3, 1]}),
        ({"name": "multikernel_knlms"}, coherent),
        ({"name": "mixture_klms"}, {"step_size": steps, "gate_step": [0, 1e-3, 0.1]}),
        ({"name": "multikernel_l2"}, coherent),
        ({"name": "extended_krls"}, {"ridge": ridges[4::2]}),
        ({"name": "krls"}, {"threshold": between(1e-8, 0.1, 8)}),
        ({"name": "window_krls", "window": 100}, {"ridge": ridges}),
        ({"name": "budget_krls", "budget": 100}, {"ridge": ridges}),
        ({"name": "krls_tracker", "budget": 100}, {"ridge": ridges}),
        ({"name": "rff_klms"}, {"step_size": steps}),
        ({"name": "rff_norma"}, shrinking),
        ({"name": "rff_rls", "features": 100, "forgetting_rule": "to_prior"}, {"ridge": ridges}),
        ({"name": "rff_ridge", "features": 300}, {"ridge": ridges}),
        ({"name": "interpolation"}, {"ridge": [0, *ridges]}),
        ({"name": "greedy", "max_steps": 200}, {"ridge": ridges[::2], "refit_ridge": ridges[::3]}),
        ({"name": "relaxed"}, {"epsilon": tolerances}),
        ({"name": "relaxed_greedy", "max_steps": 200}, {"epsilon": tolerances}),
        ({"name": "relaxed_online"}, {"epsilon": tolerances[4:]}),
    ]


def errors(problem: Study, trials: int, learners: list[Study]) -> list[float]:
    """Each configuration's mean over the trials; infinite if any failed."""
    record = {"every": 10**9, "metrics": ["test_mse"]}
    bench.run({"trials": trials, "problem": problem, "learners": learners, "record": record}, 2)
    with h5py.File(bench.OUT / "results.h5") as file:
        return list(np.nan_to_num(file["test_mse"][..., -1].mean(axis=1), nan=np.inf))


def main() -> None:
    laser = {"name": "table", "file": str(bench.public_path("santafe.dat")), "embed": 10}
    problems = [
        (laser | {"train": 2000, "test": 2000}, "train", 1, between(1, 30, 12), 47.0),
        ({"name": "peaks", "samples": 1000}, "samples", 10, between(0.2, 3, 12), 1.9),
    ]
    bench.table("Tuned MSE over the grid's best", "Laser", "Peaks")
    for index, (learner, _) in enumerate(grids(1)):
        ratios = []
        is_rough = index >= len(grids(1)) - ROUGH
        for whole, size, most_trials, widths, deviation in problems:
            trials = min(most_trials, 2) if is_rough else most_trials
            problem = whole | ({size: 500} if learner["name"] in SLOW else {})
            kernel: Study = {} if learner["name"] in ("lms", "rls") else {"sigma": widths}
            kernel |= {"kernel": "gaussian"} if is_rough else {}
            best = min(errors(problem, trials, [learner | kernel | grids(deviation)[index][1]]))
            ratios += [errors(problem, trials, [learner | {"tune": True}])[0] / best]
        row(
            f"`{learner['name']}`",
            *(f"{ratio:.2g}" if ratio < 0.1 else f"{ratio:.2f}" for ratio in ratios),
        )
