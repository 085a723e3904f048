# Singh, Ahuja and Moulin, Figures 5 and 6. The Pima data were withdrawn at their owner's request, so
# use a copy that you are entitled to (768 rows, 8 inputs, the 0/1 label last):
#     kernsieve run experiments/pima.yaml -o out/pima --set problem.file=FILE
title: KLMS and random features on the Pima diabetes data
seed: 2012
trials: 100
problem: {name: table, file: pima.csv, task: classification, train: 500}
learners:
  - {name: klms, kernel: gaussian, sigma: 3, step_size: 0.1}
  - {name: rff_klms, kernel: gaussian, sigma: 3, step_size: 0.1, features: [50, 100, 500]}
record: {every: 5, time_prediction: true}
