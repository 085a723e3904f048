learners:
- {kernel: gaussian, max_steps: 20, name: greedy}
problem: {file: functionals.csv, functional: kind, name: table}
record: {every: 10, snapshot: true}
seed: 5
trials: 2
