/* Times a rank of a team that is larger than the machine, in a study's first run.
 *
 *     replay STUDY SIZE LOG       runs the whole team as threads, and logs each collective's result
 *     replay STUDY SIZE LOG RANK  runs that rank alone, and answers its collectives from the log
 *
 * The second prints a line for each stretch of work: its seconds, and the bytes of the collective
 * that ends it. */
#include "base/clock.h"
#include "cluster/worker.h"
#include "numeric/blas.h"
#include "store/stored_study.h"
#include "system/files.h"
#include "thread_team.h"

typedef struct {
    ksv_team team;
    const ksv_config *config;
    ksv_buffer log, stretches;
    size_t read; /* bytes of the log */
    double resumed;
} member;

static void run_trial(ksv_scope *scope, ksv_team *team, void *context) {
    ksv_trial_run(scope, ((member *)context)->config, (ksv_seed){0}, team, NULL);
}

static void add_to_log(void *context, const void *result, size_t bytes) {
    ksv_buffer_add(&((member *)context)->log, result, bytes);
}

static void record(ksv_scope *scope, member self, const char *path) {
    run_thread_team(scope, (thread_team){.size = self.team.size,
                                         .work = run_trial,
                                         .witness = add_to_log,
                                         .context = &self});
    ksv_file *draft = ksv_draft_new(scope, ksv_folder_of(scope, path));
    ksv_file_write(draft, self.log.data, self.log.length);
    ksv_draft_publish(draft, path);
}

static void end_stretch(member *self, size_t bytes) {
    ksv_buffer_print(&self->stretches, "%g %zu\n", ksv_now() - self->resumed, bytes);
}

static void reduce_from_log(ksv_team *team, void *items, size_t count, size_t size,
                            ksv_combine *combine) {
    (void)combine;
    member *self = (member *)team;
    end_stretch(self, count * size);
    if (count * size > self->log.length - self->read)
        ksv_fail(self->log.scope, KSV_FAILED, "the log is too short");
    memcpy(items, self->log.data + self->read, count * size);
    self->read += count * size;
    self->resumed = ksv_now();
}

static void replay(ksv_scope *scope, member self, const char *path) {
    const ksv_file *file = ksv_file_open(scope, path, KSV_BAD_INPUT);
    self.log.length = ksv_file_size(file);
    self.log.data = ksv_alloc(scope, self.log.length, 1);
    ksv_file_read(file, 0, self.log.data, self.log.length);
    self.team.reduce = reduce_from_log;
    self.resumed = ksv_now();
    run_trial(scope, &self.team, &self);
    end_stretch(&self, 0);
    if (self.read != self.log.length)
        ksv_fail(scope, KSV_FAILED, "the member did not follow the log");
    printf("%s", self.stretches.data);
}

static void obey(ksv_scope *scope, void *context) {
    char **words = context;
    member self = {.team = {.size = strtoul(words[1], NULL, 10),
                            .rank = words[3] ? strtoul(words[3], NULL, 10) : 0},
                   .config = ksv_study_load(scope, words[0], NULL, NULL)->configs,
                   .log = ksv_buffer_new(scope),
                   .stretches = ksv_buffer_new(scope)};
    (words[3] ? replay : record)(scope, self, words[2]);
}

int main(int count, char **words) {
    ksv_blas_use_one_thread();
    ksv_keep_freed_memory();
    ksv_error error = {.message = "usage: replay STUDY SIZE LOG [RANK]"};
    ksv_scope *scope = ksv_scope_new();
    bool is_done = count >= 4 && ksv_try(scope, obey, words + 1, &error) == KSV_OK;
    if (!is_done)
        (void)fprintf(stderr, "%s\n", error.message);
    ksv_scope_free(scope);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
