/* Times a member of a team that is larger than the machine, in a study's first run.
 *
 *     replay STUDY SIZE LOG       runs the whole team as threads, and logs each collective's result
 *     replay STUDY SIZE LOG RANK  runs that member alone, and answers its collectives from the log
 *
 * The second prints a line for each stretch of work: its seconds, and the bytes of the collective
 * that ends it. */
#include "base/clock.h"
#include "cluster/worker.h"
#include "numeric/blas.h"
#include "store/stored_study.h"
#include "system/files.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct member {
    ksv_team team;
    const ksv_config *config;
    struct member *all;
    pthread_barrier_t *barrier;
    void *items;
    ksv_buffer *log, *stretches;
    size_t read; /* bytes of the log */
    double resumed;
} member;

static void run_trial(ksv_scope *scope, void *context) {
    member *self = context;
    ksv_trial_run(scope, self->config, (ksv_seed){0}, &self->team, NULL);
}

static int run_or_exit(ksv_work *work, void *context) {
    ksv_error error;
    ksv_scope *scope = ksv_scope_new();
    if (ksv_try(scope, work, context, &error) != KSV_OK) {
        (void)fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
    ksv_scope_free(scope);
    return EXIT_SUCCESS;
}

static void *take_part(void *self) {
    run_or_exit(run_trial, self);
    return NULL;
}

static void reduce_and_log(ksv_team *team, void *items, size_t count, size_t size,
                           ksv_combine *combine) {
    member *self = (member *)team;
    self->items = items;
    if (pthread_barrier_wait(self->barrier) != 0) {
        for (size_t i = 0; i < team->size; i++)
            if (i != team->rank)
                combine(items, self->all[i].items, count);
        for (size_t i = 0; i < team->size; i++)
            memmove(self->all[i].items, items, count * size);
        ksv_buffer_add(self->log, items, count * size);
    }
    pthread_barrier_wait(self->barrier);
}

static void record(ksv_scope *scope, member each, const char *path) {
    size_t size = each.team.size;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, (unsigned)size);
    pthread_t *threads = ksv_alloc(scope, size, sizeof *threads);
    ksv_buffer log = ksv_buffer_new(scope);
    each.team.reduce = reduce_and_log;
    each.all = ksv_alloc(scope, size, sizeof each);
    each.barrier = &barrier;
    each.log = &log;
    for (size_t i = 0; i < size; each.team.rank = ++i) {
        each.all[i] = each;
        if (pthread_create(&threads[i], NULL, take_part, &each.all[i]) != 0)
            abort();
    }
    for (size_t i = 0; i < size; i++)
        pthread_join(threads[i], NULL);
    ksv_file *draft = ksv_draft_new(scope, ksv_folder_of(scope, path));
    ksv_file_write(draft, log.data, log.length);
    ksv_draft_publish(draft, path);
}

static void end_stretch(member *self, size_t bytes) {
    ksv_buffer_print(self->stretches, "%g %zu\n", ksv_now() - self->resumed, bytes);
}

static void reduce_from_log(ksv_team *team, void *items, size_t count, size_t size,
                            ksv_combine *combine) {
    (void)combine;
    member *self = (member *)team;
    end_stretch(self, count * size);
    memcpy(items, self->log->data + self->read, count * size);
    self->read += count * size;
    self->resumed = ksv_now();
}

static void replay(ksv_scope *scope, member self, const char *path) {
    ksv_buffer log = ksv_buffer_new(scope), stretches = ksv_buffer_new(scope);
    const ksv_file *file = ksv_file_open(scope, path, KSV_BAD_INPUT);
    log.length = ksv_file_size(file);
    log.data = ksv_alloc(scope, log.length, 1);
    ksv_file_read(file, 0, log.data, log.length);
    self.team.reduce = reduce_from_log;
    self.log = &log;
    self.stretches = &stretches;
    self.resumed = ksv_now();
    run_trial(scope, &self);
    end_stretch(&self, 0);
    if (self.read != log.length)
        ksv_fail(scope, KSV_FAILED, "the member did not follow the log");
    printf("%s", stretches.data);
}

static void obey(ksv_scope *scope, void *context) {
    char **words = context;
    member self = {.team = {.size = strtoul(words[1], NULL, 10),
                            .rank = words[3] ? strtoul(words[3], NULL, 10) : 0},
                   .config = ksv_study_load(scope, words[0], NULL, NULL)->configs};
    (words[3] ? replay : record)(scope, self, words[2]);
}

int main(int count, char **words) {
    ksv_blas_use_one_thread();
    ksv_keep_freed_memory();
    return count < 4 ? EXIT_FAILURE : run_or_exit(obey, words + 1);
}
