# A constant step leaves a floor of noise, which a falling step removes.
title: Decaying steps
seed: 1951
trials: 20
problem: {name: peaks, samples: 100000, noise_variance: 1}
learners:
  - {name: rff_klms, sigma: 0.7, features: 300, step_size: 1, step_decay: [0, 0.25, 0.5, 1]}
record: {every: 1000}
