# Schaback and Werner's forgetful student. Their epsilon of 0.01 is read first as absolute, then as
# 1% of the function's height of 8.1. They give no kernel, length scale or delta.
# The report's `curve-support_vectors` and `curve-updates` show the course, and `fit-N` the centres.
title: The forgetful student learns the peaks function
seed: 2003
trials: 12
problem: {name: peaks, samples: 5000}
learners:
  - {name: relaxed_online, kernel: gaussian, sigma: 0.6, forget: true, epsilon: 0.01, delta: [0.005, 0.009]}
  - {name: relaxed_online, kernel: gaussian, sigma: 0.6, forget: true, epsilon: 0.081, delta: 0.0802}
record: {snapshot: true}
