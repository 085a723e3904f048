learners:
- {name: klms, tune: true}
problem: {categorical: colour, file: mixed.csv, log: size, missing: mean, missing_value: -99,
  name: table}
record: {every: 10, snapshot: true}
seed: 5
trials: 2
