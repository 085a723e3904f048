# An example site file for whole nodes, which the runs then fill.
partition: batch
account: my-project
time: 4:00:00
cores_per_node: 128     # without hyperthreads: sockets times cores in `sinfo -o %z`
memory_per_node: 240G   # at most what `sinfo -o %m` shows, in M
max_nodes: 8            # that an array may occupy at once
modules: [gcc, openmpi, openblas, hdf5]
