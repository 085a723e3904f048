# An open problem of Schaback and Werner: bias against variance. The noise has deviation 0.3, and the
# test targets have none. A narrow tube fits the noise; a wide one flattens the peaks.
# See the report's `sweep-epsilon-test_mse`.
title: Test error against the tolerance on noisy data
seed: 2003
trials: 20
problem: {name: peaks, samples: 1000, noise_variance: 0.09}
learners:
  - {name: relaxed, kernel: matern32, sigma: 1, epsilon: [0.15, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9, 1.2, 1.8, 2.7]}
