# More rows help greedy only until its centres run out. With patches, every row is a centre.
title: Error against rows, on the peaks function
problem: {name: peaks, samples: [1000, 10000, 100000, 1000000]}
learners:
  - {name: greedy, kernel: matern32, sigma: 2, max_steps: 300}
  - {name: patches, kernel: matern32, sigma: 2}
