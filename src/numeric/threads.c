#include "numeric/threads.h"

#include "base/clock.h"
#include "base/control_group.h"
#include "base/memory.h"
#include "numeric/blas.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#define LEAST_FLOPS 1e5  /* in a share; handing it over takes about a tenth as long */
#define MANY_BYTES 1.6e7 /* for which it is worth asking what is spare */
#define PATIENCE 1e-3    /* seconds before a waiting thread sleeps; waking it costs far more */
/* Addresses for a stack, a heap and OpenBLAS's buffer, twice over. OpenBLAS hangs without them. */
#define ADDRESSES_A_THREAD 4e8

typedef struct {
    ksv_scope *scope;
    void *earlier;
    size_t count, started;
    bool is_settled, is_ending;
    pthread_t helpers[KSV_MOST_THREADS];
    sem_t waiting, done; /* shares */
    ksv_loop loop;
    size_t shares;
    atomic_size_t next;
    _Atomic ksv_status status;
    ksv_error error; /* of the first share that failed */
} crew;

static void take(sem_t *semaphore) {
    for (double end = ksv_now() + PATIENCE; ksv_now() < end; sched_yield())
        if (sem_trywait(semaphore) == 0)
            return;
    while (sem_wait(semaphore) != 0) /* a signal came */
        continue;
}

static void call_task(ksv_scope *scope, void *context) {
    crew *self = context;
    size_t share = self->next++, items = self->loop.items;
    self->loop.task(scope, self->loop.context, items * share / self->shares,
                    items * (share + 1) / self->shares);
}

static void do_share(crew *self) {
    ksv_scope *scope = ksv_scope_new();
    ksv_error error;
    ksv_status status = scope ? ksv_try(scope, call_task, self, &error) : KSV_FAILED, none = KSV_OK;
    if (status != KSV_OK && atomic_compare_exchange_strong(&self->status, &none, status))
        self->error = scope ? error : (ksv_error){"out of memory"};
    ksv_scope_free(scope);
    sem_post(&self->done);
}

static void *help(void *context) {
    crew *self = context;
    ksv_blas_swap_own_threads(1);
    for (take(&self->waiting); !self->is_ending; take(&self->waiting))
        do_share(self);
    return NULL;
}

/* Signals stay with the caller. If no thread can be had, it does the shares itself. */
static void start_helpers(crew *self, size_t count) {
    if (self->started >= count)
        return;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (self->started < count &&
           pthread_create(&self->helpers[self->started], NULL, help, self) == 0)
        self->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void dismiss(void *context) {
    crew *self = context;
    self->is_ending = true;
    for (size_t i = 0; i < self->started; i++)
        sem_post(&self->waiting);
    for (size_t i = 0; i < self->started; i++)
        pthread_join(self->helpers[i], NULL);
    sem_destroy(&self->waiting);
    sem_destroy(&self->done);
    *ksv_scope_crew(self->scope) = self->earlier;
}

void ksv_allow_threads(ksv_scope *scope, size_t count) {
    if (count == 1)
        return;
    crew *self = ksv_resource(scope, sizeof *self, dismiss);
    self->scope = scope;
    self->earlier = *ksv_scope_crew(scope);
    self->count = count;
    sem_init(&self->waiting, 0, 0);
    sem_init(&self->done, 0, 0);
    *ksv_scope_crew(scope) = self;
}

size_t ksv_bound_processors(void) {
    cpu_set_t processors;
    return sched_getaffinity(0, sizeof processors, &processors) == 0
               ? (size_t)CPU_COUNT(&processors)
               : 1;
}

static size_t usual_count(void) {
    const char *text = getenv("OMP_NUM_THREADS");
    long asked = text ? strtol(text, NULL, 10) : 0;
    return asked > 0 ? (size_t)asked
                     : (size_t)fmin((double)ksv_bound_processors(), ceil(ksv_group_processors()));
}

size_t ksv_thread_count(ksv_scope *scope) {
    crew *self = *ksv_scope_crew(scope);
    if (!self)
        return 1;
    if (!self->is_settled) {
        double room =
            isinf(ksv_process_memory()) ? INFINITY : ksv_spare_memory() / ADDRESSES_A_THREAD;
        size_t most = ksv_blas_allows_threads() ? (size_t)fmax(1, fmin(room, KSV_MOST_THREADS)) : 1;
        self->count = ksv_min(self->count ? self->count : usual_count(), most);
        self->is_settled = true;
    }
    return self->count;
}

static size_t shares_of(ksv_scope *scope, const ksv_loop *loop) {
    const double of_spare_memory = 0.25;
    double shares = (double)loop->items * fmin(1, loop->flops / LEAST_FLOPS);
    if (shares >= 2)
        shares = fmin(shares, (double)ksv_thread_count(scope));
    if (shares >= 2 && shares * loop->bytes > MANY_BYTES)
        shares = fmin(shares, of_spare_memory * ksv_spare_memory() / loop->bytes);
    return (size_t)fmax(1, shares);
}

static void do_alone(ksv_scope *scope, ksv_loop loop) {
    ksv_scope *brief = ksv_scope_child(scope);
    if (loop.items > 0)
        loop.task(brief, loop.context, 0, loop.items);
    ksv_scope_free(brief);
}

static void offer(crew *self, ksv_loop loop, size_t shares, size_t offered) {
    start_helpers(self, offered);
    self->loop = loop;
    self->shares = shares;
    self->next = 0;
    self->status = KSV_OK;
    for (size_t i = 0; i < offered; i++)
        sem_post(&self->waiting);
}

static void finish(ksv_scope *scope, crew *self) {
    while (sem_trywait(&self->waiting) == 0)
        do_share(self);
    for (size_t i = 0; i < self->shares; i++)
        take(&self->done);
    if (self->status != KSV_OK)
        ksv_fail(scope, self->status, "%s", self->error.message);
}

void ksv_parallel_for(ksv_scope *scope, ksv_loop loop) {
    size_t shares = shares_of(scope, &loop);
    if (shares == 1) {
        do_alone(scope, loop);
        return;
    }
    crew *self = *ksv_scope_crew(scope);
    offer(self, loop, shares, shares - 1);
    do_share(self);
    finish(scope, self);
}

void ksv_do_both(ksv_scope *scope, ksv_work *here, ksv_task *aside, void *context) {
    ksv_loop loop = {.task = aside, .context = context, .items = 1};
    if (ksv_thread_count(scope) == 1) {
        do_alone(scope, loop);
        here(scope, context);
        return;
    }
    crew *self = *ksv_scope_crew(scope);
    offer(self, loop, 1, 1);
    *ksv_scope_crew(scope) = NULL; /* it is busy */
    ksv_error error;
    ksv_status status = ksv_try(scope, here, context, &error);
    *ksv_scope_crew(scope) = self;
    finish(scope, self);
    if (status != KSV_OK)
        ksv_fail(scope, status, "%s", error.message);
}
