learners:
- {name: window_krls, sigma: 1, window: 40}
- {budget: 30, name: budget_krls, sigma: 1}
- {budget: 30, name: budget_klms, sigma: 1}
- {budget: 30, forgetting: 0.99, name: budget_qklms, sigma: 1}
- {forgetting: 0.99, name: extended_krls, sigma: 1}
- {name: kap, sigma: 1}
- {name: kapa, sigma: 1}
- {name: kapsm, sigma: 1, window: 40}
- {name: klms, sigma: 1}
- {name: knlms, sigma: 1}
- {name: krls, sigma: 1}
- {budget: 30, forgetting: 0.99, name: krls_tracker, sigma: 1}
- {name: l1_klms, sigma: 1}
- {name: lms}
- {name: mixture_klms, sigma: 1}
- {name: multikernel_knlms, sigma: 1}
- {name: multikernel_l2, sigma: 1, window: 40}
- {name: norma, sigma: 1, window: 40}
- {name: phypass, sigma: 1}
- {name: qklms, sigma: 1}
- {epsilon: 0.2, name: relaxed_online, sigma: 1}
- {features: 45, name: rff_klms, sigma: 1}
- {features: 45, name: rff_norma, sigma: 1}
- {features: 45, forgetting: 0.99, name: rff_rls, sigma: 1}
- {forgetting: 0.99, name: rls}
- {name: sparse_klms, sigma: 1}
- {name: auto, sigma: 1}
- {name: greedy, sigma: 1}
- {name: interpolation, sigma: 1}
- {epsilon: 0.2, name: relaxed, sigma: 1}
- {epsilon: 0.2, name: relaxed_greedy, sigma: 1}
- {features: 45, name: rff_ridge, sigma: 1}
problem: {categorical: colour, file: mixed.csv, log: size, missing: mean, missing_value: -99,
  name: table}
record: {every: 10, snapshot: true}
seed: 5
trials: 2
