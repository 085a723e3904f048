# The protocol of Singh, Ahuja and Moulin's Figures 5 and 6, on public data of the same kind.
# Get the data with `kernsieve fetch saheart`.
title: KLMS and random features on the South African heart data
seed: 2012
trials: 100
problem: {name: table, file: saheart.tsv.gz, task: classification, train: 300}
learners:
  - {name: klms, kernel: gaussian, sigma: 3, step_size: 0.1}
  - {name: rff_klms, kernel: gaussian, sigma: 3, step_size: 0.1, features: [50, 100, 500]}
record: {every: 5, time_prediction: true}
