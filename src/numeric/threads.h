/* Threads that help one rank of a team with its loops. The items of a loop are independent, and
 * each is computed by the same calls whoever takes it, so the thread count changes no result. */
#pragma once

#include "base/scope.h"

enum { KSV_MOST_THREADS = 64 }; /* that common builds of OpenBLAS have buffers for */
#define KSV_FLOPS_A_READ 10.0   /* of a value that is not in the cache */

/* Computes items first to end − 1. It may allocate and fail only on `scope`, which ends with it. */
typedef void ksv_task(ksv_scope *scope, void *context, size_t first, size_t end);

typedef struct {
    ksv_task *task;
    void *context;
    size_t items;
    double flops; /* for an item, or as many as take as long */
    double bytes; /* that a call of the task allocates, if they may be many */
} ksv_loop;

/* That this process may run on. */
size_t ksv_bound_processors(void);
/* Until `scope` ends, so many threads serve every scope of its root. 0 takes OMP_NUM_THREADS, or
 * else the processors that the process may run on, within its quota. They start when a loop first
 * needs them. */
void ksv_allow_threads(ksv_scope *scope, size_t count);
size_t ksv_thread_count(ksv_scope *scope);
/* Returns when every item is done. */
void ksv_parallel_for(ksv_scope *scope, ksv_loop loop);
/* Does `here` itself, and meanwhile lets another thread do the task's one item. */
void ksv_do_both(ksv_scope *scope, ksv_work *here, ksv_task *aside, void *context);
