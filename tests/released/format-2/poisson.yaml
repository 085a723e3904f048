learners:
- {kernel: gaussian, max_steps: 20, name: greedy}
problem: {boundary: 10, interior: 30, name: poisson}
record: {every: 10, snapshot: false}
seed: 5
trials: 2
