# Every way of curbing the growing sum, on one-step prediction of the Santa Fe laser series.
# Get the data with `kernsieve fetch santafe`. Only the random features differ between trials.
title: Curbing the growing sum on the Santa Fe laser
seed: 1994
trials: 3
problem: {name: table, file: santafe.dat, embed: 10, train: 8000}
learners:
  - lms
  - {name: klms, sigma: 2, step_size: 0.5}
  - {name: norma, sigma: 2, step_size: 0.5, window: [300, 1000, 3000]}
  - {name: sparse_klms, sigma: 2, step_size: 0.5, threshold: [0.1, 0.01, 0.001]}
  - {name: qklms, sigma: 2, step_size: 0.5, radius: [2, 1, 0.5]}
  - {name: knlms, sigma: 2, step_size: 0.5, coherence: [0.7, 0.9, 0.97]}
  - {name: krls, sigma: 2, threshold: [0.3, 0.1, 0.01]}
  - {name: window_krls, sigma: 2, ridge: 0.01, window: [30, 100, 300]}
  - {name: [budget_krls, krls_tracker], sigma: 2, ridge: 0.01, budget: [30, 100, 300]}
  - {name: rff_klms, sigma: 2, step_size: 0.5, features: [100, 300, 1000]}
  - {name: rff_rls, sigma: 2, ridge: 0.01, features: [30, 100, 300]}
