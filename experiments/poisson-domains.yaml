# Four domains. The L has a corner singularity, which limits every kernel here.
title: Poisson's equation on four domains
seed: 2003
problem: {name: poisson, domain: [square, disc, l_shape, cube], interior: 4000, boundary: 1000}
learners:
  - {name: greedy, kernel: [inverse_multiquadric, matern52], sigma: 1, rule: f_times_p, max_steps: 600}
record: {snapshot: true}
