# Richard, Bermudez and Honeine 2009, figure 1. The steady state is `--over tail:500 --db`.
title: Predicting a nonlinear series in noise
seed: 2009
trials: 100
problem: dodd_series
learners:
  - {name: knlms, sigma: 0.366, step_size: 0.09, coherence: 0.5, ridge: 0.03}
  - {name: krls, sigma: 0.366, threshold: 0.6}
record: {every: 10}
