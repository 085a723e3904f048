# Every way of curbing the growing sum, in one pass over the census data.
# Get the data with `kernsieve fetch census`.
title: Curbing the growing sum on the census house prices
seed: 1990
trials: 3
problem: {name: table, file: 574_house_16H.tsv.gz, log: [P1]}
learners:
  - lms
  - {name: klms, sigma: 4}
  - {name: norma, sigma: 4, window: [300, 1000, 3000]}
  - {name: sparse_klms, sigma: 4, threshold: [0.5, 0.3, 0.1]}
  - {name: qklms, sigma: 4, radius: [4, 3, 2]}
  - {name: knlms, sigma: 4, coherence: [0.5, 0.7, 0.85]}
  - {name: krls, sigma: 4, threshold: [0.7, 0.5, 0.2]}
  - {name: window_krls, sigma: 4, window: [30, 100, 300]}
  - {name: [budget_krls, krls_tracker], sigma: 4, budget: [30, 100, 300]}
  - {name: rff_klms, sigma: 4, features: [100, 300, 1000]}
  - {name: rff_rls, sigma: 4, features: [30, 100, 300]}
