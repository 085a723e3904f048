# Hermite interpolation: the same points of the peaks function, with and without their gradients.
title: The peaks function with and without gradients
seed: 2003
trials: 10
problem: {name: peaks, samples: [50, 100, 200], gradients: [false, true]}
learners:
  - {name: interpolation, kernel: matern52, sigma: 1.5}
record: {snapshot: true}
