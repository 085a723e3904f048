# Liu, Principe and Haykin 2010, figure 2.12. The steady state is `--over tail:100 --db`.
title: Equalising a nonlinear channel
seed: 2010
trials: 200
problem: channel_equalization
learners:
  - {name: lms, step_size: 0.01, normalized: false}
  - {name: klms, sigma: 1, step_size: 0.2}
record: {every: 10, metrics: [all, bit_error_rate]}
