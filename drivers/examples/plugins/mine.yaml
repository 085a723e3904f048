title: My learner against three known ones
plugins: [mine.c]
trials: 10
problem: {name: peaks, samples: 300, noise_variance: 0.1}
learners:
  - {name: "mine", tune: [sigma, step_size]}
  - {name: klms, tune: [sigma, step_size]}
  - {name: knlms, tune: [sigma, step_size]}
  - {name: rff_klms, features: 100, tune: [sigma, step_size]}
