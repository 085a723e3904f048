# After Bouboulis and Theodoridis 2011. docs/papers.md says where the setting comes from.
# Their kernel exp(-d^2/25) has sigma 5/sqrt(2) here. See `--metric online_mse --over tail:1000 --db`.
# Compare with `--baseline lms`, which on the ten real columns is a widely linear filter.
# At the first sigma, one non-circular trial dominates the mean of pure_complex_klms, but its median
# trial is worse than lms too.
title: Equalising a complex nonlinear channel
seed: 2011
trials: 20
problems:
  - {name: complex_channel, label: circular, snr_db: 16}
  - {name: complex_channel, label: non-circular, snr_db: 16, rho: 0.1}
learners:
  - {name: lms, step_size: 0.125}
  - {name: complexified_klms, sigma: 3.5355, step_size: 0.5}
  - {name: pure_complex_klms, sigma: [3.5355, 10], step_size: 0.25}
  - {name: complex_rff_klms, sigma: 3.5355, step_size: 0.5, features: 300}
record: {every: 250}
