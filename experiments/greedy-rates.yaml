# How fast do the greedy rules converge? The score is |r|^beta P^(1 - beta).
# `kernsieve report` draws each measure on logarithmic axes, and fits its rate.
# At beta 0 the centres fill the square evenly: the fill distance falls as n^(-1/2), and the power
# function as n^(-3/4). A larger beta leaves holes where the function is easy.
title: The rates of convergence of beta-greedy interpolation
seed: 2003
trials: 5
problem: {name: peaks, samples: 20000}
learners:
  - {name: greedy, kernel: matern32, sigma: 1, max_steps: 500, rule: beta, beta: [0, 0.25, 0.5, 1, 2, 4]}
record: {every: 5, metrics: [test_mse, test_max_error, support_vectors, max_power, fill_distance]}
