# The census experiment, with every row as a centre. Get the data with `kernsieve fetch census`.
# patches has the kernel of greedy, and its ridge is that of greedy's refit.
title: Greedy centres and patches on the 1990 census house prices
problem: {name: table, file: 574_house_16H.tsv.gz, train: 17088, shuffle: false, log: [P1]}
learners:
  - {name: greedy, kernel: matern12, sigma: 8, max_steps: 2000, refit_ridge: [none, 0.1]}
  - {name: patches, kernel: matern12, sigma: 8, ridge: 0.1}
  - auto
