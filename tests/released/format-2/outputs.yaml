learners: [auto, krls]
problem:
  file: dated.csv
  name: table
  targets: [y, z]
record: {every: 10, snapshot: true}
seed: 5
trials: 2
