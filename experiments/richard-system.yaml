# Richard, Bermudez and Honeine 2009, figure 2. The steady state is `--over tail:500 --db`.
title: Identifying a nonlinear system
seed: 2009
trials: 100
problem: richard_system
learners:
  - {name: knlms, kernel: matern12, sigma: 0.245, step_size: 0.01, coherence: 0.3, ridge: 0.0009}
  - {name: kap, kernel: matern12, sigma: 0.245, step_size: 0.009, coherence: 0.3, ridge: 0.07, memory: 2}
  - {name: kap, kernel: matern12, sigma: 0.245, step_size: 0.01, coherence: 0.3, ridge: 0.07, memory: 3}
  - {name: krls, kernel: matern12, sigma: 0.245, threshold: 0.7}
record: {every: 10}
