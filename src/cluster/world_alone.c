/* The world of a build without MPI: one rank. */
#include "cluster/world.h"

#include "base/text.h"
#include "system/messages.h"

#include <stdlib.h>

const bool ksv_is_built_with_mpi = false;

/* Each copy that a launcher starts would run the whole study, so all but the first end here. */
ksv_world ksv_world_start(ksv_scope *scope) {
    static const struct {
        const char *rank, *size;
    } launchers[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                     {"PMI_RANK", "PMI_SIZE"},
                     {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    (void)scope;
    for (size_t i = 0; i < KSV_COUNT_OF(launchers); i++) {
        const char *rank = getenv(launchers[i].rank), *size = getenv(launchers[i].size);
        if (!rank || !size)
            continue;
        if (!ksv_equal(rank, "0"))
            exit(EXIT_SUCCESS);
        if (!ksv_equal(size, "1"))
            ksv_say(
                "kernsieve: warning: this build has no MPI, so one of the %s ranks does all the "
                "work; to use them all, install from the source where there is MPI",
                size);
        break;
    }
    return (ksv_world){.rank = 0, .size = 1, .on_node = 1, .has_mpi = false};
}

const char *ksv_mpi_version(ksv_scope *scope) {
    (void)scope;
    return "no MPI";
}

void ksv_world_finish(const ksv_world *world) {
    (void)world;
}

void ksv_world_do(const ksv_world *world, ksv_scope *scope, ksv_work *work, void *context) {
    (void)world;
    work(scope, context);
    ksv_scope_place(scope, NULL);
}

void ksv_world_abort(ksv_status status) {
    exit((int)status);
}

void ksv_world_broadcast(const ksv_world *world, void *bytes, size_t length) {
    (void)world, (void)bytes, (void)length;
}

double ksv_world_least(const ksv_world *world, double value) {
    (void)world;
    return value;
}

size_t ksv_world_most(const ksv_world *world, size_t value) {
    (void)world;
    return value;
}

ksv_team *ksv_world_team(const ksv_world *world, ksv_scope *scope, size_t size) {
    (void)world;
    ksv_team *team = ksv_alloc(scope, 1, sizeof *team);
    *team = (ksv_team){.rank = 0, .size = size};
    return team;
}
