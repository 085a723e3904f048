"""Filters, kernels and greedy rules beside their nearest relatives."""

from functools import partial

import bench
from bench import Study, row

CHANNEL = {"name": "complex_channel", "test_samples": 0}
SYSTEM = {"name": "quadratic_system", "samples": 200000, "test_samples": 0}
RFF = {"name": "rff_klms"}
NETWORK = {"name": "diffusion_rff_klms", "nodes": 20}
FRIEDMAN = {"name": "friedman", "samples": 10000, "test_samples": 0}
KLMS = {"name": "klms", "step_size": 0.01}
GREEDY = {"name": "greedy", "max_steps": 500}
CASES: list[tuple[Study, Study, Study]] = [
    (CHANNEL | {"samples": 10000}, {"name": "complexified_klms"}, {"name": "klms"}),
    (CHANNEL | {"samples": 10000}, {"name": "pure_complex_klms"}, {"name": "klms"}),
    (CHANNEL | {"samples": 100000}, {"name": "complex_rff_klms"}, RFF),
    *((SYSTEM, NETWORK | {"topology": t}, RFF) for t in ("none", "ring", "random", "complete")),
    (SYSTEM, RFF | {"step_decay": 0.5}, RFF),
    *(
        (FRIEDMAN, KLMS | {"kernel": own}, KLMS | {"kernel": other})
        for own, other in [
            ("wendland0", "matern12"),
            ("wendland2", "matern32"),
            ("wendland4", "matern52"),
            ("polynomial", "gaussian"),
        ]
    ),
    (FRIEDMAN, GREEDY | {"rule": "beta", "beta": 0.75}, GREEDY),
]


def seconds(problem: Study, learner: Study) -> float:
    record = {"every": problem["samples"], "metrics": ["train_cpu_seconds"]}
    study = {"problem": problem, "learners": learner | {"sigma": 10}, "record": record}
    return bench.run(study).last("train_cpu_seconds")


def main() -> None:
    bench.table("Learner", "Processor seconds", "Relative", "Its seconds", "Ratio")
    for problem, learner, relative in CASES:
        own, other = bench.alternate(
            partial(seconds, problem, learner), partial(seconds, problem, relative), rounds=5
        )
        row(
            " ".join(map(str, learner.values())),
            own,
            relative.get("kernel", relative["name"]),
            other,
            own / other,
        )
