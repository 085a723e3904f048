# After Yukawa 2012, figure 1a. The steady state is `--over tail:500 --db`.
title: Equalising a nonlinear channel with small dictionaries
seed: 2012
trials: 200
problem: {name: channel_equalization, samples: 3000, noise_variance: 0.0125}
learners:
  - {name: lms, step_size: 0.01, normalized: false}
  - {name: knlms, label: knlms wide, sigma: 2.236, step_size: 0.2, coherence: 0.36, ridge: 0.03}
  - {name: knlms, label: knlms narrow, sigma: 1.414, step_size: 0.2, coherence: 0.0778, ridge: 0.03}
  - {name: multikernel_knlms, sigma: 2.236, widths: [1, 0.3162], step_size: 0.2, coherence: 0.36, ridge: 0.06}
record: {every: 10}
