# Every way of curbing the growing sum, at a size of 50, each tuned on its own training rows.
# Get the data with `kernsieve fetch santafe census`.
# Report with `--baseline rff_klms`. growth-sine, growth-laser and growth-census sweep the sizes.
# Tuning often leaves a learner with a threshold only 20 to 45 centres, and multikernel_knlms has
# three weights a centre. extended_krls is tuned without its drift, to save time. Many stretches of
# the laser series miss its rare collapses, so errors there vary widely.
title: Curbing the growing sum at equal sizes
seed: 2012
trials: 10
problems:
  - {name: drifting_sine, label: sine}
  - {name: table, label: laser, file: santafe.dat, embed: 10, train: 600, test: 600, offset: random}
  - {name: table, label: census, file: 574_house_16H.tsv.gz, log: [P1], shuffle: true, train: 600, test: 600}
  - {name: mackey_glass, label: Mackey-Glass, samples: 600, noise_variance: 0.0016}
  - {name: channel_equalization, label: channel, samples: 600}
  - {name: dodd_series, label: Dodd, samples: 600}
  - {name: friedman, label: Friedman, samples: 600}
learners:
  # These grow without bound, or are linear.
  - {name: [klms, kapa, mixture_klms], kernel: gaussian, tune: true}
  - {name: extended_krls, kernel: gaussian, tune: [sigma, ridge]}
  - {name: [lms, rls], tune: true}
  # These have 50 features, or at most 50 centres.
  - {name: rff_klms, kernel: gaussian, map: phase, features: 50, tune: true}
  - {name: rff_rls, kernel: gaussian, map: phase, features: 50, forgetting_rule: to_prior, tune: true}
  - {name: [norma, kapsm], kernel: gaussian, loss: squared, window: 50, tune: true}
  - {name: window_krls, kernel: gaussian, window: 50, tune: true}
  - {name: multikernel_l2, window: 50, tune: true}
  - {name: [budget_klms, budget_qklms, budget_krls, krls_tracker], kernel: gaussian, budget: 50, tune: true}
  - name: [sparse_klms, qklms, knlms, kap, phypass, l1_klms, multikernel_knlms, krls]
    kernel: gaussian
    max_size: 50
    tune: true
record: {every: 50, metrics: [test_mse, support_vectors, train_seconds]}
