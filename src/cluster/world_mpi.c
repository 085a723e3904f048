#include "cluster/world.h"

#include "base/text.h"
#include "cluster/launcher.h"

#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

const bool ksv_is_built_with_mpi = true;

/* MPI ends the job itself on an error, so no call's result is checked. */

/* The others wait, since a launcher may end all copies when one fails. */
static _Noreturn void refuse_launch(ksv_scope *scope, ksv_launch launch) {
    if (launch.rank > 0) {
        sleep(1);
        ksv_fail(scope, KSV_BAD_INPUT, "%s", "");
    }
    if (launch.is_srun)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "srun started several tasks without MPI, and each would run the whole study; use "
                 "srun --mpi=pmix");
    ksv_fail(scope, KSV_BAD_INPUT,
             "the launcher is of another MPI, so each of its %zu copies would run the whole study; "
             "use the mpirun of %s",
             launch.size, ksv_mpi_version(scope));
}

ksv_world ksv_world_start(ksv_scope *scope) {
    ksv_launch launch = ksv_launch_of_this_process();
    if (launch.size == 1)
        return (ksv_world){.rank = 0, .size = 1, .on_node = 1, .has_mpi = false};
    if (!launch.offers_mpi)
        refuse_launch(scope, launch);
    int rank, size, on_node, threading;
    MPI_Comm node;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading); /* helpers never call MPI */
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size == 1 && launch.size > 1) {
        MPI_Finalize();
        refuse_launch(scope, launch);
    }
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &on_node);
    MPI_Comm_free(&node);
    return (ksv_world){.rank = (size_t)rank,
                       .size = (size_t)size,
                       .on_node = (size_t)on_node,
                       .has_mpi = true,
                       .forbids_threads = threading < MPI_THREAD_FUNNELED};
}

const char *ksv_mpi_version(ksv_scope *scope) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    return ksv_format(scope, "%.*s", (int)strcspn(version, ",;\n"), version);
}

void ksv_world_finish(const ksv_world *world) {
    if (world->has_mpi)
        MPI_Finalize();
}

/* A rank that blocks in MPI spins, and takes the processor from one that is still at work. */
static void wait_for_all(void) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    int done = 0;
    for (long pause = 1000; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;
         pause += pause < 1000000 ? pause / 8 : 0)
        nanosleep(&(struct timespec){0, pause}, NULL);
}

void ksv_world_do(const ksv_world *world, ksv_scope *scope, ksv_work *work, void *context) {
    ksv_error error;
    ksv_status status = ksv_try(scope, work, context, &error);
    struct {
        int status, rank;
    } worst = {status == KSV_OK ? INT_MAX : (int)status, (int)world->rank};
    if (world->size > 1) {
        wait_for_all();
        MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_2INT, MPI_MINLOC, MPI_COMM_WORLD);
    }
    ksv_scope_place(scope, NULL);
    if (worst.status != INT_MAX)
        ksv_fail(scope, (ksv_status)worst.status, "%s",
                 worst.rank == (int)world->rank ? error.message : "");
}

void ksv_world_abort(ksv_status status) {
    MPI_Abort(MPI_COMM_WORLD, (int)status);
    abort();
}

void ksv_world_broadcast(const ksv_world *world, void *bytes, size_t length) {
    if (world->size > 1)
        MPI_Bcast(bytes, (int)length, MPI_BYTE, 0, MPI_COMM_WORLD);
}

double ksv_world_least(const ksv_world *world, double value) {
    if (world->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    return value;
}

size_t ksv_world_most(const ksv_world *world, size_t value) {
    return (size_t)-ksv_world_least(world, -(double)value);
}

typedef struct {
    ksv_team team;
    MPI_Comm ranks;
    MPI_Op operation;
} mpi_team;

/* MPI passes an operation no context. */
static ksv_combine *current_combine;

static void apply_combine(void *from, void *into, int *count, MPI_Datatype *type) {
    (void)type;
    current_combine(into, from, (size_t)*count);
}

static void reduce(ksv_team *team, void *items, size_t count, size_t size, ksv_combine *combine) {
    const mpi_team *self = (mpi_team *)team;
    MPI_Datatype item = MPI_UINT64_T;
    if (size != sizeof(uint64_t)) {
        MPI_Type_contiguous((int)size, MPI_BYTE, &item);
        MPI_Type_commit(&item);
    }
    current_combine = combine;
    for (size_t first = 0; first < count; first += INT_MAX)
        MPI_Allreduce(MPI_IN_PLACE, (char *)items + first * size,
                      (int)ksv_min(count - first, INT_MAX), item, self->operation, self->ranks);
    if (size != sizeof(uint64_t))
        MPI_Type_free(&item);
}

ksv_team *ksv_world_team(const ksv_world *world, ksv_scope *scope, size_t size) {
    mpi_team *self = ksv_alloc(scope, 1, sizeof *self);
    self->team = (ksv_team){.rank = world->rank % size, .size = size, .reduce = reduce};
    if (size > 1) {
        /* Both are freed by MPI_Finalize. */
        MPI_Comm_split(MPI_COMM_WORLD, (int)(world->rank / size), 0, &self->ranks);
        MPI_Op_create(apply_combine, true, &self->operation);
    }
    return &self->team;
}
