#include "check.h"
#include "numeric/threads.h"

#include <pthread.h>

enum { THREADS = 4 };

typedef struct {
    unsigned *visits;
    size_t failing;
    pthread_barrier_t *meeting; /* may be NULL */
} job;

static void visit(ksv_scope *scope, void *context, size_t first, size_t end) {
    const job *self = context;
    if (self->meeting)
        pthread_barrier_wait(self->meeting);
    for (size_t i = first; i < end; i++) {
        if (i == self->failing)
            ksv_fail(scope, KSV_BAD_INPUT, "item %zu", i);
        self->visits[i] += 1 + *(unsigned *)ksv_alloc(scope, 1, sizeof(unsigned));
    }
}

static void share_out(ksv_scope *scope, job *self, size_t items) {
    self->visits = ksv_alloc(scope, items, sizeof(unsigned));
    ksv_parallel_for(scope,
                     (ksv_loop){.task = visit, .context = self, .items = items, .flops = 1e9});
    for (size_t i = 0; i < items; i++)
        assert_int_equal(self->visits[i], 1);
}

static void each_item_is_done_once(ksv_scope *scope) {
    for (size_t threads = 1; threads < 7; threads++) {
        ksv_scope *brief = ksv_scope_child(scope);
        ksv_allow_threads(brief, threads);
        for (size_t items = 0; items < 200; items++)
            share_out(brief, &(job){.failing = SIZE_MAX}, items);
        ksv_scope_free(brief);
        assert_int_equal(ksv_thread_count(scope), 1);
    }
}

static void fail_late(ksv_scope *scope, void *meeting) {
    share_out(scope, &(job){.failing = 99, .meeting = meeting}, 100);
}

/* The barrier opens only if the shares run at once. */
static void a_failure_reaches_the_caller_and_spoils_nothing(ksv_scope *scope) {
    pthread_barrier_t meeting;
    pthread_barrier_init(&meeting, NULL, THREADS);
    ksv_allow_threads(scope, THREADS);
    ksv_error error;
    assert_int_equal(ksv_try(scope, fail_late, &meeting, &error), KSV_BAD_INPUT);
    assert_string_equal(error.message, "item 99");
    share_out(scope, &(job){.failing = SIZE_MAX, .meeting = &meeting}, 100);
    pthread_barrier_destroy(&meeting);
}

typedef struct {
    pthread_barrier_t meeting;
    const char *failing;
} pair;

static void meet_as(ksv_scope *scope, pair *self, const char *name) {
    pthread_barrier_wait(&self->meeting);
    if (self->failing == name)
        ksv_fail(scope, KSV_BAD_INPUT, "%s", name);
}

static const char *const sides[] = {"here", "aside", NULL};

static void meet_here(ksv_scope *scope, void *self) {
    share_out(scope, &(job){.failing = SIZE_MAX}, 100);
    meet_as(scope, self, sides[0]);
}

static void meet_aside(ksv_scope *scope, void *self, size_t first, size_t end) {
    meet_as(scope, self, sides[end - first]);
}

static void meet(ksv_scope *scope, void *self) {
    ksv_do_both(scope, meet_here, meet_aside, self);
}

static void two_jobs_run_at_once_and_either_may_fail(ksv_scope *scope) {
    pair self;
    pthread_barrier_init(&self.meeting, NULL, 2);
    ksv_allow_threads(scope, 2);
    for (size_t i = 0; i < KSV_COUNT_OF(sides); i++) {
        ksv_error error = {""};
        self.failing = sides[i];
        assert_int_equal(ksv_try(scope, meet, &self, &error), sides[i] ? KSV_BAD_INPUT : KSV_OK);
        assert_string_equal(error.message, sides[i] ? sides[i] : "");
    }
    pthread_barrier_destroy(&self.meeting);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(each_item_is_done_once),
                                       SCOPED(a_failure_reaches_the_caller_and_spoils_nothing),
                                       SCOPED(two_jobs_run_at_once_and_either_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
