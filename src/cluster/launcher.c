#include "cluster/launcher.h"

#include <stdlib.h>
#include <unistd.h>

static size_t number_in(const char *name) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : 0;
}

/* An interactive shell gives each command a process group of its own, and a script does not. */
static bool was_typed(void) {
    pid_t task = (pid_t)number_in("SLURM_TASK_PID");
    return getenv("SLURM_PTY_PORT") && number_in("SLURM_PROCID") == 0 &&
           (task == 0 || getpgid(task) != getpgrp());
}

ksv_launch ksv_launch_of_this_process(void) {
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return (ksv_launch){.rank = number_in("OMPI_COMM_WORLD_RANK"),
                            .size = number_in("OMPI_COMM_WORLD_SIZE"),
                            .offers_mpi = true};
    if (getenv("PMI_RANK") &&
        (getenv("MPI_LOCALNRANKS") || !getenv("SLURM_STEP_NUM_TASKS"))) /* Hydra */
        return (ksv_launch){
            .rank = number_in("PMI_RANK"), .size = number_in("PMI_SIZE"), .offers_mpi = true};
    bool offers_mpi = getenv("PMIX_RANK") || getenv("PMI_RANK");
    size_t tasks = number_in("SLURM_STEP_NUM_TASKS");
    if (was_typed() || tasks == 1 || (tasks == 0 && !offers_mpi))
        return (ksv_launch){.size = 1};
    return (ksv_launch){.rank = number_in(tasks ? "SLURM_PROCID" : "PMIX_RANK"),
                        .size = tasks,
                        .offers_mpi = offers_mpi,
                        .is_srun = tasks > 0};
}
