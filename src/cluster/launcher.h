/* What the environment says of how this process was started. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t rank, size; /* of the copies that were started together; the size is 0 if unknown */
    bool offers_mpi;
    bool is_srun;
} ksv_launch;

/* A command that is typed in the shell of `srun --pty` is alone, whatever that shell inherited. */
ksv_launch ksv_launch_of_this_process(void);
