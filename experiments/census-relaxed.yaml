# Greedy, refitted and relaxed learners at the same tolerances, on the census data.
title: Greedy, refitted and relaxed learners on the census house prices
problem: {name: table, file: 574_house_16H.tsv.gz, train: 17088, shuffle: false, log: [P1]}
learners:
  - {name: greedy, sigma: 8, epsilon: [100000, 75000], max_steps: 2000, refit_ridge: [none, 0.1]}
  - {name: relaxed_greedy, sigma: 8, epsilon: [100000, 75000], max_steps: 2000}
  - {name: relaxed, sigma: 8, epsilon: [100000, 75000]}
