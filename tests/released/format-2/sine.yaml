learners:
- name: klms
  sigma: [0.1, 1]
problem: {name: drifting_sine, samples: 40, test_samples: 10}
record: {every: 10, snapshot: false}
seed: 5
trials: 2
