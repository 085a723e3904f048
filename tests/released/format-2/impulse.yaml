learners:
- {features: 45, name: rff_klms, sigma: 1}
problem: {name: kernel_impulse, test_samples: 9}
record: {every: 10, snapshot: false}
seed: 5
trials: 2
