learners:
- {kernel: gaussian, max_steps: 20, name: greedy}
problem: {gradients: true, name: peaks, samples: 30}
record: {every: 10, snapshot: false}
seed: 5
trials: 2
