learners:
- {name: klms, sigma: 1}
problem:
  categorical: [code]
  file: misread.csv
  name: table
record: {every: 10, snapshot: true}
seed: 5
trials: 2
