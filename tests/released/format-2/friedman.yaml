learners: [sparse_klms]
problem: {name: friedman, samples: 40, test_samples: 10}
record: {every: 10, snapshot: false}
seed: 5
trials: 2
