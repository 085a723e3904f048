# Singh, Ahuja and Moulin, Figure 1: random features against the Gaussian kernel.
# One step of size 1 on the sample (0, 1) gives exactly the features' inner product with those of 0.
# The report's `fit` is the paper's picture, and `sweep-features-test_mse` shows the errors.
title: Random Fourier features approximate the Gaussian kernel
seed: 2012
trials: 50
problem: {name: kernel_impulse, kernel: gaussian, sigma: 1}
learners:
  - name: rff_klms
    kernel: gaussian
    sigma: 1
    step_size: 1
    map: [phase, pairs, quasi]
    features: [100, 1000, 10000]
record: {snapshot: true}
