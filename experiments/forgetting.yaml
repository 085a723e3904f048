# The slides' last open problem: pruning a greedy interpolant, beside the quadratic learners.
title: Forgetting without a quadratic problem
seed: 2003
trials: 10
problem: {name: peaks, samples: 1000}
learners:
  - {name: greedy, kernel: gaussian, sigma: 0.6, epsilon: [0.01, 0.1], prune: [false, true]}
  - {name: relaxed, kernel: gaussian, sigma: 0.6, epsilon: [0.01, 0.1]}
  - {name: relaxed_greedy, kernel: gaussian, sigma: 0.6, epsilon: [0.01, 0.1], forget: true}
record: {every: 1000}
