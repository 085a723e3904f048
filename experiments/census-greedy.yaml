# Schaback and Werner's census experiment. Get the data with `kernsieve fetch census`.
# The slides name no kernel. P1, the population, is too skewed to use without its logarithm.
# auto chooses its own settings, from the training rows.
# See the report's `curve-train_max_error` and `curve-test_mse`.
title: Greedy learning on the 1990 census house prices
problem: {name: table, file: 574_house_16H.tsv.gz, train: 17088, shuffle: false, log: [P1]}
learners:
  - {name: greedy, kernel: matern12, sigma: 8, max_steps: 2000, refit_ridge: [none, 0.1]}
  - auto
