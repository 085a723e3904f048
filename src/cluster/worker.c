#include "cluster/worker.h"

#include "base/clock.h"
#include "store/folder.h"
#include "system/messages.h"

#include <malloc.h>
#include <signal.h>

#define FIRST_SAVE 1.0
#define LONGEST_INTERVAL 180.0

static volatile sig_atomic_t stop_signal;

static void note_signal(int number) {
    if (number == SIGINT && stop_signal == SIGINT) { /* a second Ctrl-C does not wait */
        (void)signal(SIGINT, SIG_DFL);
        (void)raise(SIGINT);
    }
    stop_signal = number;
}

void ksv_keep_freed_memory(void) {
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
}

void ksv_catch_stop_signals(void) {
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
}

bool ksv_has_stop_signal(void) {
    return stop_signal != 0;
}

typedef struct {
    const ksv_assignment *assignment;
    ksv_scope *scope;
    ksv_batch batch;
    ksv_progress progress;
    ksv_team *team; /* of the run in hand */
    double next_save;
    double seconds_done, seconds_in_hand; /* as estimated */
    ksv_work_done done_so_far;
} worker;

static void save(worker *self) {
    const ksv_assignment *assignment = self->assignment;
    if (self->batch.index.length == 0)
        return;
    self->done_so_far.saved += self->batch.index.length / sizeof(ksv_part_entry);
    ksv_folder_save(self->scope, assignment->folder, &self->batch, &assignment->provenance);
    double now = ksv_now();
    self->next_save = now + fmin(fmax(now - assignment->start, FIRST_SAVE), LONGEST_INTERVAL);
}

/* Saves when that is due, and has the team agree on whether to stop. */
static void checkpoint(void *context, ksv_scope *scope, double done) {
    worker *self = context;
    const ksv_assignment *assignment = self->assignment;
    double now = ksv_now(), reason = stop_signal && stop_signal != SIGUSR1        ? KSV_TOLD_TO_END
                                     : stop_signal || now >= assignment->deadline ? KSV_OUT_OF_TIME
                                                                                  : KSV_NOT_STOPPED;
    if (now >= self->next_save || self->batch.payload.length > KSV_LARGEST_BATCH)
        save(self);
    if (assignment->shows_progress)
        ksv_progress_show(&self->progress, (self->seconds_done + done * self->seconds_in_hand) /
                                               assignment->share.seconds);
    ksv_team_max(self->team, &reason, 1);
    self->done_so_far.stop = (ksv_stop)reason;
    if (self->done_so_far.stop != KSV_NOT_STOPPED)
        ksv_fail(scope, KSV_STOPPED, "stopped");
}

static void compute_share(ksv_scope *scope, void *context) {
    worker *self = context;
    const ksv_assignment *assignment = self->assignment;
    const ksv_study *study = assignment->study;
    ksv_team alone = ksv_team_of_one();
    const ksv_observer watcher = {.progress = checkpoint, .context = self};
    for (size_t i = 0; i < assignment->share.count; i++) {
        size_t index = assignment->share.runs[i] / study->catalog.trials,
               trial = assignment->share.runs[i] % study->catalog.trials;
        const ksv_config *config = &study->configs[index];
        ksv_team *team = self->team =
            ksv_team_size_of(config, assignment->team->size) > 1 ? assignment->team : &alone;
        self->seconds_in_hand = ksv_run_seconds(&config->cost, team->size);
        ksv_scope *brief = ksv_scope_child(scope);
        checkpoint(self, brief, 0);
        ksv_run run = ksv_trial_run(brief, config, (ksv_seed){study->seed, trial}, team, &watcher);
        if (team->rank == 0)
            ksv_batch_add(&self->batch, study->catalog.keys[index], trial, &run);
        ksv_scope_free(brief);
        self->seconds_done += self->seconds_in_hand;
    }
}

ksv_work_done ksv_work_through(ksv_scope *scope, const ksv_assignment *assignment) {
    worker self = {.assignment = assignment,
                   .scope = scope,
                   .batch = ksv_batch_new(scope),
                   .progress = ksv_progress_start(),
                   .next_save = assignment->start + FIRST_SAVE};
    /* Room that is not used costs nothing, and growing into it would hold two copies. */
    self.batch.payload.data = ksv_grow(scope, self.batch.payload.data, 2 * KSV_LARGEST_BATCH, 1);
    ksv_scope *runs = ksv_scope_child(scope);
    ksv_error error;
    ksv_status status = ksv_try(runs, compute_share, &self, &error);
    ksv_scope_free(runs);
    if (assignment->shows_progress)
        ksv_progress_clear(&self.progress);
    save(&self);
    ksv_release(self.batch.payload.data);
    if (status != KSV_OK && status != KSV_STOPPED)
        ksv_fail(scope, status, "%s", error.message);
    return self.done_so_far;
}
