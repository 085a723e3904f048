# Which stream learner is best for its cost? Each is tuned on its own training rows, at every size.
# Get the data with `kernsieve fetch santafe kin40k`. As it stands this is a study for a cluster;
# with `--set preset=quick` it takes about ten minutes on two cores.
# The learners for classes, complex signals and networks are left out, since no problem here is theirs.
title: Which stream learner is best for its cost?
seed: 2012
trials: 20
problems:
  - {name: mackey_glass, label: Mackey-Glass, samples: 8000, noise_variance: 0.0016}
  - {name: dodd_series, label: Dodd, samples: 8000}
  - {name: channel_equalization, label: Equaliser, samples: 8000}
  - {name: switching_channel, label: Switching channel, samples: 8000, switch_at: 7500}
  - {name: peaks, label: Peaks, samples: 8000, noise_variance: 0.1}
  - {name: friedman, label: Friedman, samples: 8000, test_samples: 1000}
  - {name: table, label: Laser, file: santafe.dat, embed: 10, train: 8000, test: 1000, offset: random}
  - {name: table, label: Robot arm, file: kin40k.csv.gz, shuffle: true, train: 8000, test: 1000}
learners:
  # These are linear, grow without bound, or have no settings.
  - {name: [lms, rls], tune: true}
  - {name: [klms, kapa, mixture_klms], kernel: gaussian, tune: [sigma, step_size]}
  - {name: extended_krls, kernel: gaussian, tune: {sigma: true}}
  - {name: online_auto}
  # These have a size.
  - name: [rff_klms, rff_rls, rff_vaw, raker, adaraker]
    kernel: gaussian
    map: phase
    features: &sizes [16, 32, 64, 128, 256, 512, 1024]
    tune: true
  - {name: rff_norma, kernel: gaussian, map: phase, loss: squared, features: *sizes, tune: [sigma, step_size, ridge]}
  - {name: norma, kernel: gaussian, loss: squared, window: *sizes, tune: [sigma, step_size, ridge]}
  - {name: kapsm, kernel: gaussian, loss: squared, window: *sizes, tune: [sigma, step_size]}
  - {name: window_krls, kernel: gaussian, window: *sizes, tune: true}
  - {name: multikernel_l2, window: *sizes, tune: [sigma, step_size, coherence]}
  - {name: [budget_klms, budget_qklms, budget_krls, nystrom_klms], kernel: gaussian, budget: *sizes, tune: true}
  - {name: krls_tracker, kernel: gaussian, budget: *sizes, tune: [sigma, ridge, forgetting]}
  # A threshold decides the size of these.
  - name: [sparse_klms, qklms, knlms, kap, phypass, l1_klms, multikernel_knlms, krls, relaxed_online]
    kernel: gaussian
    max_size: *sizes
    tune: true
record: {every: 250, metrics: [test_mse, online_mse, support_vectors, train_seconds]}
presets:
  quick:
    trials: 5
    problem.samples: 1500
    problem.train: 1500
    problem.switch_at: 1000
    learners.features: [16, 48, 128, 384]
    learners.window: [16, 48, 128]
    learners.budget: [16, 48, 128]
    learners.max_size: [16, 48, 128]
