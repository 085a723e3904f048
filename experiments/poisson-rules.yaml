# Poisson's equation on the unit square: convergence under each greedy rule.
# The report's `fit-N` shows the solution, its error and the chosen points.
title: Greedy collocation for Poisson's equation
seed: 2003
trials: 3
problem: {name: poisson, domain: square, interior: 4000, boundary: 400}
learners:
  - {name: greedy, kernel: gaussian, sigma: 0.3, rule: [f, p, f_times_p, f_over_p], max_steps: 200}
record: {every: 5, snapshot: true}
