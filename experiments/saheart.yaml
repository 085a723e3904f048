# The protocol of Singh, Ahuja and Moulin's Figures 5 and 6, on public data of the same kind.
# Get the data with `kernsieve fetch saheart`.
# Those figures are the report's `curve-test_error_rate` and `curve-test_seconds`. docs/papers.md
# runs with `--set trials=2000`, and compares with `--baseline klms --margin 1%`. Adding
# `--given-data` judges on these rows alone, where 500 features are within 1% of klms.
title: KLMS and random features on the South African heart data
seed: 2012
trials: 100
problem: {name: table, file: saheart.tsv.gz, task: classification, train: 300}
learners:
  - {name: klms, kernel: gaussian, sigma: 3, step_size: 0.1}
  - {name: rff_klms, kernel: gaussian, sigma: 3, step_size: 0.1, features: [50, 100, 500]}
record: {every: 5, time_prediction: true}
