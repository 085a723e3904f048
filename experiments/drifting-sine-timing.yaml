# Singh, Ahuja and Moulin, Figure 4: the time of a plain prediction of the test set.
# That figure is the report's `curve-test_seconds`. A prediction takes microseconds, so on a busy
# machine the means have spikes. docs/papers.md quotes medians, from `--set trials=100`.
title: Prediction time of KLMS and random features
seed: 2012
trials: 10
problem: {name: drifting_sine, samples: 500, switch_at: 250, noise_variance: 0.5}
learners:
  - {name: klms, kernel: gaussian, sigma: 0.1, step_size: 0.1}
  - {name: rff_klms, kernel: gaussian, sigma: 0.1, step_size: 0.1, features: [50, 100, 500]}
record: {every: 5, time_prediction: true}
