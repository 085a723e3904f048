# Schaback and Werner's forgetful student. Their epsilon of 0.01 is read first as absolute, then as
# 1% of the function's height of 8.1. They give no kernel, width or delta.
title: The forgetful student learns the peaks function
seed: 2003
trials: 12
problem: {name: peaks, samples: 5000}
learners:
  - {name: relaxed_online, kernel: gaussian, sigma: 0.6, forget: true, epsilon: 0.01, delta: [0.005, 0.009]}
  - {name: relaxed_online, kernel: gaussian, sigma: 0.6, forget: true, epsilon: 0.081, delta: 0.0802}
record: {snapshot: true}
