# Singh, Ahuja and Moulin, Figure 2. The paper averages 10 trials.
# That figure is the report's `curve-test_mse`. For the table in docs/papers.md, run with
# `--set trials=2000`, and compare with `--baseline klms --over mean --margin 1%`.
# `--set problem.noise_variance=0.25` reads the paper's N(0, 0.5) as a deviation.
title: KLMS and random features on a drifting sine
seed: 2012
trials: 100
problem: {name: drifting_sine, samples: 500, switch_at: 250, noise_variance: 0.5}
learners:
  - {name: klms, kernel: gaussian, sigma: 0.1, step_size: 0.1}
  - {name: rff_klms, kernel: gaussian, sigma: 0.1, step_size: 0.1, features: [10, 50, 100, 500]}
record: {every: 1, snapshot: true}
