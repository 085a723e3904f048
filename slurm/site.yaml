# An example site file, for `kernsieve submit --site`. Every key is optional; `kernsieve list site`
# shows them all.
partition: batch
account: my-project
time: 4:00:00
max_tasks: 200          # cores that the study may occupy at once
ranks: 32               # in each job that shards batch learners
max_requeues: 10
modules: [gcc, openmpi, openblas, hdf5]
launcher: srun --mpi=pmix
blas_core: Haswell      # one that every node of a mixed cluster can run
