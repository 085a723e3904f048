learners:
- {name: pegasos, sigma: 1}
- {features: 45, name: rff_pegasos, sigma: 1}
problem: {file: classes.csv, ignore: id, name: table, task: classification}
record: {every: 10, snapshot: true}
seed: 5
trials: 2
