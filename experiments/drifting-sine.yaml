# Singh, Ahuja and Moulin, Figure 2. The paper averages 10 trials.
title: KLMS and random features on a drifting sine
seed: 2012
trials: 100
problem: {name: drifting_sine, samples: 500, switch_at: 250, noise_variance: 0.5}
learners:
  - {name: klms, kernel: gaussian, sigma: 0.1, step_size: 0.1}
  - {name: rff_klms, kernel: gaussian, sigma: 0.1, step_size: 0.1, features: [10, 50, 100, 500]}
record: {every: 1, snapshot: true}
