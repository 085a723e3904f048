# Singh, Ahuja and Moulin, Figure 1: random features against the Gaussian kernel.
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
