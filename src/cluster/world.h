/* The ranks of a job. world_mpi.c is the only user of MPI, and starts it only for several. A
 * build without MPI has world_alone.c. */
#pragma once

#include "base/team.h"

typedef struct {
    size_t rank, size;
    size_t on_node; /* ranks that share this one's memory */
    bool has_mpi;
    bool forbids_threads; /* as some builds of MPI do */
} ksv_world;

extern const bool ksv_is_built_with_mpi;

/* Fails, on the first task only, under a launcher that starts several tasks without joining them.
 */
ksv_world ksv_world_start(ksv_scope *scope);
/* Such as "Open MPI v4.1.4". */
const char *ksv_mpi_version(ksv_scope *scope);
void ksv_world_finish(const ksv_world *world);

/* Every rank does `work`. If it fails on any, this fails on all alike, and only one rank's error
 * has a message. Waiting ranks sleep. */
void ksv_world_do(const ksv_world *world, ksv_scope *scope, ksv_work *work, void *context);
/* Ends every rank at once: for a failure while others may be computing, or waiting for this one. */
_Noreturn void ksv_world_abort(ksv_status status);
/* From rank 0. */
void ksv_world_broadcast(const ksv_world *world, void *bytes, size_t length);
double ksv_world_least(const ksv_world *world, double value);
size_t ksv_world_most(const ksv_world *world, size_t value);

/* Every rank calls this. Consecutive ranks form teams of `size`. */
ksv_team *ksv_world_team(const ksv_world *world, ksv_scope *scope, size_t size);
