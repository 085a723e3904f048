# Van Vaerenbergh, Lazaro-Gredilla and Santamaria 2012, figure 3. The steady state is `--over tail:500 --db`.
title: Tracking a channel that switches
seed: 2012
trials: 50
problem: {name: switching_channel, source: [normal, uniform]}
learners:
  - {name: window_krls, sigma: 1, ridge: 0.01, window: 50}
  - {name: krls_tracker, sigma: 1, ridge: 0.01, budget: 50, forgetting: 0.999, jitter: 1e-6}
  - {name: norma, sigma: 1, ridge: 0.01, step_size: 0.1}
record: {every: 10}
