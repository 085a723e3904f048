# After Bouboulis, Chouvardas and Theodoridis 2018. docs/papers.md says where the setting comes from.
# Each of 20 nodes takes 2000 rows. The network's mean error is `--metric online_mse`.
# Compare with `--baseline 'diffusion_rff_klms topology=none' --over tail:4000 --db`.
title: Diffusion over a network
seed: 2018
trials: 20
problem: {name: quadratic_system, samples: 40000}
learners:
  - {name: diffusion_rff_klms, sigma: 5, step_size: 1, features: 300, nodes: 20, link_probability: 0.2,
     topology: [random, ring, complete, none]}
record: {every: 400}
