learners: [qklms]
problem: {name: mackey_glass, samples: 40, test_samples: 10}
record: {every: 10, snapshot: false}
seed: 5
trials: 2
