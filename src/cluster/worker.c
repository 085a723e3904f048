#include "cluster/worker.h"

#include "base/clock.h"
#include "cluster/pacing.h"
#include "store/folder.h"
#include "system/messages.h"

#include <malloc.h>
#include <signal.h>

#define FIRST_SAVE 1.0
#define LONGEST_INTERVAL 180.0
#define WORTH_KEEPING 0.05 /* seconds of a run, at a stop */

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
    /* Of the run in hand: */
    ksv_team *team;
    ksv_checkpoint_store *store;
    ksv_pacing pacing;
    double next_save;
    double seconds_done, seconds_in_hand; /* as estimated */
    ksv_work_done done_so_far;
} worker;

static void save(worker *self) {
    const ksv_assignment *assignment = self->assignment;
    if (self->batch.index.length == 0) {
        ksv_claims_note_save(assignment->claims);
        return;
    }
    self->done_so_far.saved += self->batch.index.length / sizeof(ksv_part_entry);
    ksv_folder_save(self->scope, assignment->folder, &self->batch, &assignment->provenance);
    ksv_claims_note_save(assignment->claims);
    double now = ksv_now();
    self->next_save = now + fmin(fmax(now - assignment->start, FIRST_SAVE), LONGEST_INTERVAL);
}

/* Saves what is due, and has the team agree on whether to stop. */
static void look_up(void *context, ksv_scope *scope, double done) {
    worker *self = context;
    const ksv_assignment *assignment = self->assignment;
    double now = ksv_now();
    struct {
        double stop, is_due, is_worth_keeping;
    } agreed = {.stop = stop_signal && stop_signal != SIGUSR1        ? KSV_TOLD_TO_END
                        : stop_signal || now >= assignment->deadline ? KSV_OUT_OF_TIME
                                                                     : KSV_NOT_STOPPED,
                .is_due = now >= self->pacing.next,
                .is_worth_keeping = now >= self->pacing.start + WORTH_KEEPING};
    if (now >= self->next_save || self->batch.payload.length > KSV_LARGEST_BATCH)
        save(self);
    if (assignment->shows_progress)
        ksv_progress_show(&self->progress, (self->seconds_done + done * self->seconds_in_hand) /
                                               assignment->of_ranks.seconds[assignment->rank]);
    ksv_team_max(self->team, &agreed.stop, sizeof agreed / sizeof(double));
    self->done_so_far.stop = (ksv_stop)agreed.stop;
    bool has_news = ksv_checkpoint_has_news(ksv_checkpoint_in(self->store));
    if (self->done_so_far.stop == KSV_NOT_STOPPED) {
        if (has_news && agreed.is_due != 0)
            self->done_so_far.checkpoints +=
                ksv_pacing_consider(&self->pacing, self->store, self->team);
        return;
    }
    save(self); /* first, as there may be little time */
    if (has_news && agreed.is_worth_keeping != 0)
        self->done_so_far.checkpoints += ksv_checkpoint_write(self->store);
    ksv_fail(scope, KSV_STOPPED, "stopped");
}

static void compute_run(worker *self, ksv_scope *parent, size_t number) {
    const ksv_assignment *assignment = self->assignment;
    const ksv_catalog *catalog = &assignment->study->catalog;
    size_t index = number / catalog->trials, trial = number % catalog->trials;
    const ksv_config *config = &assignment->study->configs[index];
    ksv_team *team = self->team;
    self->seconds_in_hand = ksv_run_seconds(&config->cost, team->size);
    ksv_scope *scope = ksv_scope_child(parent);
    self->store = ksv_checkpoint_store_new(scope, assignment->folder, catalog, number, team);
    ksv_pacing_begin(&self->pacing);
    look_up(self, scope, 0);
    if (assignment->may_resume && ksv_checkpoint_open(self->store) && team->rank == 0)
        ksv_say("Resuming '%s', trial %zu, from its checkpoint", catalog->labels[index], trial);
    ksv_run run = ksv_trial_run(scope, config, (ksv_seed){assignment->study->seed, trial}, team,
                                &(ksv_observer){.progress = look_up,
                                                .context = self,
                                                .checkpoint = ksv_checkpoint_in(self->store)});
    if (team->rank == 0)
        ksv_batch_add(&self->batch, catalog->keys[index], trial, &run);
    if (team->rank == 0 && ksv_checkpoint_has_files(self->store)) {
        save(self);
        ksv_checkpoint_remove(self->store);
    }
    ksv_scope_free(scope);
    self->seconds_done += self->seconds_in_hand;
}

/* A task that has not started, or waits to start again, will do its own. */
static bool may_take_over(const worker *self, size_t chunk) {
    const ksv_assignment *assignment = self->assignment;
    const ksv_config *config = &assignment->study->configs[assignment->chunks.items[chunk].config];
    size_t task = assignment->of_tasks.owners[chunk];
    return task == assignment->task ||
           (ksv_run_bytes(assignment->study, &config->cost, self->team->size) <=
                fmin(assignment->resources.share_bytes, assignment->resources.process_bytes) &&
            (ksv_claims_has_signed_off(assignment->claims, task) ||
             ksv_claims_is_at_work(assignment->claims, task)));
}

/* The place in the schedule, from `place` on, of a chunk that is now this team's; else the count.
 */
static size_t claim_next(const worker *self, const ksv_schedule *schedule, size_t place) {
    const ksv_assignment *assignment = self->assignment;
    for (; place < schedule->count; place++) {
        size_t index = schedule->order[place];
        const ksv_chunk *chunk = &assignment->chunks.items[index];
        if (chunk->wanted > 0 &&
            ksv_team_size_of(&assignment->study->configs[chunk->config], assignment->team->size) ==
                self->team->size &&
            (schedule == &assignment->of_ranks ? schedule->owners[index] == assignment->rank
                                               : may_take_over(self, index)) &&
            ksv_claim_chunk(assignment->claims, index))
            break;
    }
    return place;
}

static void go_through(worker *self, ksv_scope *scope, const ksv_schedule *schedule) {
    const ksv_assignment *assignment = self->assignment;
    bool leads = self->team->rank == 0;
    if (leads)
        ksv_claims_look(assignment->claims);
    for (size_t place = 0;; place++) {
        double claimed = leads ? (double)claim_next(self, schedule, place) : 0;
        ksv_team_max(self->team, &claimed, 1);
        place = (size_t)claimed;
        if (place == schedule->count)
            return;
        const ksv_chunk *chunk = &assignment->chunks.items[schedule->order[place]];
        for (size_t run = chunk->first; run < chunk->end; run++)
            if (assignment->missing[run])
                compute_run(self, scope, run);
        if (leads)
            ksv_claims_finish(assignment->claims, schedule->order[place]);
    }
}

/* In its team, unless it is left over, and then alone. */
static void compute_share(ksv_scope *scope, void *context) {
    worker *self = context;
    const ksv_assignment *assignment = self->assignment;
    size_t size = assignment->team->size;
    bool has_team = size > 1 && assignment->rank / size < assignment->resources.ranks / size;
    ksv_team alone = ksv_team_of_one(), *teams[] = {assignment->team, &alone};
    for (size_t phase = !has_team; phase < KSV_COUNT_OF(teams); phase++) {
        self->team = teams[phase];
        go_through(self, scope, &assignment->of_ranks);
        go_through(self, scope, &assignment->of_tasks);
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
