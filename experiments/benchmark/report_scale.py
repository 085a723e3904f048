"""The time and memory of a report on 100,000 runs."""

import bench
import yaml

# 50 configurations of 2000 trials, with 100 records of each metric: a file of about 0.7 GB.
STUDY = """\
title: A report on 100,000 runs
trials: 2000
problem: {name: drifting_sine}
learners:
  - {name: klms, sigma: [0.05, 0.1], step_size: [0.02, 0.05, 0.1, 0.2, 0.5]}
  - name: rff_klms
    sigma: [0.05, 0.1]
    step_size: [0.02, 0.05, 0.1, 0.2, 0.5]
    features: [10, 20, 50, 100]
record: {snapshot: true}
"""
BASELINE = "klms sigma=0.1 step_size=0.1"


def measure() -> bench.Measured:
    bench.run(yaml.safe_load(STUDY))
    return bench.measure(["report", bench.OUT, "-o", bench.OUT / "report", "--baseline", BASELINE])
