problem: {name: table, file: nominal.arff}
learners: klms
