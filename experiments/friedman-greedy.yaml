# The census experiment's shape on generated data. For a scaling study, set problem.samples.
title: Greedy learning on Friedman's first function
seed: 1991
problem: {name: friedman, samples: 17088, test_samples: 5696, inputs: 10, noise_variance: 1}
learners:
  - {name: greedy, kernel: matern32, sigma: 4, max_steps: 1000, refit_ridge: [none, 0.001]}
