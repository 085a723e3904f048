/* A team whose ranks are threads, so that it may be larger than the machine and needs no MPI. */
#pragma once

#include "base/team.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t size;
    void (*work)(ksv_scope *scope, ksv_team *team, void *context);
    void (*witness)(void *context, const void *result, size_t bytes); /* of each collective */
    void *context;
} thread_team;

typedef struct thread_member {
    ksv_team team;
    const thread_team *job;
    struct thread_member *all;
    pthread_barrier_t *barrier;
    pthread_t thread;
    void *items;
} thread_member;

static void reduce_among_threads(ksv_team *team, void *items, size_t count, size_t size,
                                 ksv_combine *combine) {
    thread_member *self = (thread_member *)team;
    self->items = items;
    if (pthread_barrier_wait(self->barrier) != 0) {
        for (size_t i = 0; i < team->size; i++)
            if (i != team->rank)
                combine(items, self->all[i].items, count);
        for (size_t i = 0; i < team->size; i++)
            memmove(self->all[i].items, items, count * size);
        self->job->witness(self->job->context, items, count * size);
    }
    pthread_barrier_wait(self->barrier);
}

static void work_as_member(ksv_scope *scope, void *context) {
    thread_member *self = context;
    self->job->work(scope, &self->team, self->job->context);
}

/* A failure ends the program, since the others would wait for ever. */
static void *take_part(void *self) {
    ksv_error error;
    ksv_scope *scope = ksv_scope_new();
    if (ksv_try(scope, work_as_member, self, &error) != KSV_OK) {
        (void)fprintf(stderr, "%s\n", error.message);
        abort();
    }
    ksv_scope_free(scope);
    return NULL;
}

static void run_thread_team(ksv_scope *scope, thread_team job) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, (unsigned)job.size);
    thread_member *all = ksv_alloc(scope, job.size, sizeof *all);
    for (size_t i = 0; i < job.size; i++) {
        all[i] =
            (thread_member){.team = {.rank = i, .size = job.size, .reduce = reduce_among_threads},
                            .job = &job,
                            .all = all,
                            .barrier = &barrier};
        if (pthread_create(&all[i].thread, NULL, take_part, &all[i]) != 0)
            abort();
    }
    for (size_t i = 0; i < job.size; i++)
        pthread_join(all[i].thread, NULL);
    pthread_barrier_destroy(&barrier);
    ksv_release(all);
}
