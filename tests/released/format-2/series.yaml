learners:
- {name: krls, sigma: 1}
problem: {embed: 3, file: series.csv, horizon: 2, name: table}
record: {every: 10, snapshot: true}
seed: 5
trials: 2
