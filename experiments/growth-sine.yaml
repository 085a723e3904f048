# Every way of curbing the growing sum, each at several sizes, on the drifting sine.
title: Curbing the growing sum on a drifting sine
seed: 2012
trials: 100
problem: drifting_sine
learners:
  - {name: klms, sigma: 0.1, step_size: 0.1}
  - {name: norma, sigma: 0.1, step_size: 0.1, ridge: 0.01, window: [25, 100, 250]}
  - {name: sparse_klms, sigma: 0.1, step_size: 0.5, threshold: [0.1, 0.001, 1e-6]}
  - {name: qklms, sigma: 0.1, step_size: 0.1, radius: [0.1, 0.05, 0.01]}
  - {name: knlms, sigma: 0.1, step_size: 0.1, coherence: [0.5, 0.9, 0.99]}
  - {name: krls, sigma: 0.1, threshold: [0.5, 0.1, 0.001]}
  - {name: window_krls, sigma: 0.1, ridge: 0.5, window: [25, 100, 250]}
  - {name: budget_krls, sigma: 0.1, ridge: 0.5, budget: [10, 30, 100]}
  - {name: krls_tracker, sigma: 0.1, ridge: 0.5, forgetting: 0.999, budget: [6, 10, 30]}
  - {name: rff_klms, sigma: 0.1, step_size: 0.1, features: [10, 30, 100]}
  - {name: rff_rls, sigma: 0.1, ridge: 0.5, forgetting: 0.999, forgetting_rule: to_prior, features: [10, 30, 100]}
