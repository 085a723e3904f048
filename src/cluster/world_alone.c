/* The world of a build without MPI: one rank. */
#include "cluster/world.h"

#include "cluster/launcher.h"
#include "system/messages.h"

#include <stdlib.h>

const bool ksv_is_built_with_mpi = false;

/* Each copy that a launcher starts would run the whole study, so all but the first end here. */
ksv_world ksv_world_start(ksv_scope *scope) {
    (void)scope;
    ksv_launch launch = ksv_launch_of_this_process();
    if (launch.rank > 0)
        exit(EXIT_SUCCESS);
    if (launch.size > 1)
        ksv_say("kernsieve: warning: this build has no MPI, so one of the %zu ranks does all the "
                "work; to use them all, install from the source where there is MPI",
                launch.size);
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
