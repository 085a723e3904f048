# An open problem of Schaback and Werner: how does the number of support vectors grow as epsilon falls?
# See the report's `sweep-epsilon-support_vectors`.
title: Support vectors against the tolerance
seed: 2003
trials: 5
problem: {name: peaks, samples: 5000}
learners:
  - name: [relaxed, greedy]
    kernel: [gaussian, matern52, matern32]
    sigma: 0.7
    epsilon: [1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001]
