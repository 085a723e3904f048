#include "cluster/job.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cluster/assignment.h"
#include "cluster/worker.h"
#include "numeric/cores.h"
#include "store/checkpoint_store.h"
#include "store/stored_study.h"
#include "system/messages.h"

#include <stdio.h>
#include <unistd.h>

typedef struct {
    const ksv_world *world;
    const ksv_job *job;
    double start;
    char core[64];
    uint64_t number; /* that tells this job from others */
    ksv_study *study;
    unsigned char identity[KSV_DIGEST_BYTES]; /* of rank 0's study */
    ksv_resources resources;
    bool *missing, *assigned; /* of the selected runs */
    ksv_chunks chunks, own_chunks;
    ksv_schedule of_tasks;
    ksv_claim_file *claims;
    size_t team_size;
    bool is_folder_new, has_checkpoints;
    ksv_work_done done_so_far;
} state;

static void look_at_folder(ksv_scope *scope, void *context) {
    state *self = context;
    self->is_folder_new = self->world->rank == 0 && !ksv_exists(self->job->folder);
    const char *core = self->world->rank == 0 ? ksv_folder_core(scope, self->job->folder) : NULL;
    strncpy(self->core, core ? core : ksv_blas_core(), sizeof self->core - 1);
}

static void identify(ksv_scope *scope, const ksv_catalog *catalog, unsigned char *digest) {
    ksv_buffer text = ksv_buffer_new(scope);
    ksv_buffer_print(&text, "%s", catalog->study);
    ksv_buffer_print(&text, "%s\n", catalog->provenance.fields[KSV_SOURCE_DIGEST]);
    for (size_t field = 0; field <= KSV_DATA_CHECKSUMS; field++)
        ksv_buffer_print(&text, "%s\n", catalog->provenance.fields[field]);
    ksv_sha256(scope, text.data, text.length, digest);
}

const char *const ksv_selection_names[] = {"all", "single", "sharded", NULL};

bool ksv_selects(ksv_selection selection, const ksv_config *config) {
    bool is_sharded = ksv_learner_type_of(&config->learner)->is_sharded;
    return selection != (is_sharded ? KSV_SINGLE_RUNS : KSV_SHARDED_RUNS);
}

static void select_runs(ksv_scope *scope, state *self) {
    const ksv_catalog *catalog = &self->study->catalog;
    self->missing = ksv_alloc(scope, ksv_run_count(catalog), sizeof(bool));
    self->assigned = ksv_alloc(scope, ksv_run_count(catalog), sizeof(bool));
    for (size_t i = 0; i < catalog->configs; i++)
        memset(self->missing + i * catalog->trials,
               ksv_selects(self->job->selection, &self->study->configs[i]), catalog->trials);
}

static void load(ksv_scope *scope, void *context) {
    state *self = context;
    ksv_blas_pin_core(scope, self->core);
    self->study = ksv_study_load(
        scope, self->job->study, &self->job->overrides,
        self->world->size > 1 ? ksv_path(scope, self->job->folder, KSV_WORK_NAME) : NULL);
    identify(scope, &self->study->catalog, self->identity);
    select_runs(scope, self);
}

static ksv_assignment_request assignment_of(const state *self) {
    return (ksv_assignment_request){.folder = self->job->folder,
                                    .catalog = &self->study->catalog,
                                    .selection = self->job->selection,
                                    .task = self->job->task,
                                    .tasks = ksv_max(1, self->job->tasks),
                                    .missing = self->missing,
                                    .assigned = self->assigned};
}

/* A task with no sharded run of its own may take one over, or have done so before a requeue. */
static ksv_chunks chunks_to_plan_for(ksv_scope *scope, const state *self) {
    ksv_chunks chunks = ksv_chunks_within(scope, self->chunks, self->missing);
    ksv_chunk *costliest = NULL;
    bool has_own = false;
    for (size_t place = 0; place < self->of_tasks.count; place++) {
        size_t i = self->of_tasks.order[place];
        bool is_sharded = ksv_team_size_of(&self->study->configs[chunks.items[i].config], 2) > 1;
        costliest =
            !costliest && is_sharded && chunks.items[i].wanted > 0 ? &chunks.items[i] : costliest;
        chunks.items[i].wanted = self->own_chunks.items[i].wanted;
        has_own |= is_sharded && chunks.items[i].wanted > 0;
    }
    if (costliest && !has_own && self->world->size > 1)
        costliest->wanted = 1;
    return chunks;
}

static void divide(ksv_scope *scope, state *self, const bool *assigned) {
    ksv_chunks chunks = ksv_chunks_of(scope, self->study, assigned);
    self->of_tasks = ksv_assign(scope, self->study, chunks, assignment_of(self).tasks, 1);
    self->chunks = ksv_chunks_within(scope, chunks, self->missing);
    self->own_chunks = ksv_chunks_within(scope, chunks, self->missing);
    for (size_t i = 0; i < chunks.count; i++)
        if (self->of_tasks.owners[i] != self->job->task)
            self->own_chunks.items[i].wanted = 0;
    self->team_size = ksv_choose_team_size(scope, self->study, chunks_to_plan_for(scope, self),
                                           &self->resources, self->job->ranks_per_trial);
}

static bool shares_work(const state *self) {
    return self->job->tasks > 1 || self->world->size > 1;
}

/* Every rank sees the claim file before any claims a chunk. */
static void open_claims(ksv_scope *scope, void *context) {
    state *self = context;
    ksv_assignment_request assignment = assignment_of(self);
    divide(scope, self, self->assigned);
    self->claims =
        ksv_claims_open(scope,
                        shares_work(self) ? ksv_claims_path(scope, &assignment,
                                                            assignment.tasks > 1 ? 0 : self->number)
                                          : NULL,
                        assignment.tasks, self->chunks.count);
}

static void check(ksv_scope *scope, void *context) {
    state *self = context;
    unsigned char own[KSV_DIGEST_BYTES];
    identify(scope, &self->study->catalog, own);
    if (memcmp(own, self->identity, sizeof own) != 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "rank %zu sees another study file, data file, build or OpenBLAS than rank 0",
                 self->world->rank);
    divide(scope, self, self->missing); /* which refuses what does not fit in memory */
    (void)ksv_catalog_bytes(scope, &self->study->catalog); /* which refuses too many records */
}

static void read_together(ksv_scope *scope, void *context) {
    state *self = context;
    ksv_world_do(self->world, scope, load, self);
    ksv_world_broadcast(self->world, self->identity, sizeof self->identity);
    ksv_world_do(self->world, scope, check, self);
}

/* The pages of tables may have made the folder. */
static void read_or_leave_no_trace(ksv_scope *scope, state *self) {
    const char *folder = self->job->folder;
    ksv_error error;
    ksv_status status = ksv_try(scope, read_together, self, &error);
    if (status == KSV_OK)
        return;
    if (self->is_folder_new && !ksv_exists(ksv_path(scope, folder, KSV_PLAN_NAME))) {
        ksv_folder_clear_work(scope, folder, true);
        rmdir(folder);
    }
    ksv_fail(scope, status, "%s", error.message);
}

static void stop_when_told(void *context, ksv_scope *scope, double done) {
    (void)done;
    const state *self = context;
    if (ksv_has_stop_signal() || ksv_now() >= self->start + self->job->max_seconds)
        ksv_fail(scope, KSV_STOPPED,
                 "stopped by %s while checking another build's runs; the same command starts again",
                 ksv_has_stop_signal() ? "a signal" : "the time limit");
}

static void claim(ksv_scope *scope, void *context) {
    state *self = context;
    if (self->world->rank > 0)
        return;
    const ksv_observer watcher = {.progress = stop_when_told, .context = self};
    const int8_t *outcomes = ksv_folder_claim(scope, self->job->folder, self->study,
                                              (ksv_claim){.thoroughly = self->job->tasks == 0,
                                                          .may_drop = self->job->drops_stale,
                                                          .watcher = &watcher});
    for (size_t run = 0; run < ksv_run_count(&self->study->catalog); run++)
        self->assigned[run] = self->missing[run] &= outcomes[run] == KSV_LIVE;
    if (shares_work(self))
        ksv_make_folders(scope, ksv_path(scope, self->job->folder, KSV_WORK_NAME));
    if (self->job->tasks > 1)
        ksv_join_assignment(scope, assignment_of(self));
}

static void introduce(const ksv_problem *problem) {
    if (problem->targets && problem->targets[1])
        ksv_say("Learning %zu columns from %zu inputs", problem->shape.outputs,
                problem->shape.inputs);
    else if (problem->targets)
        ksv_say("Learning the column '%s' from %zu inputs", *problem->targets,
                problem->shape.inputs);
    ksv_say_lines(problem->notes);
}

static void announce(const state *self) {
    const ksv_study *study = self->study;
    for (const ksv_source *source = study->sources; source < study->sources + study->source_count;
         source++)
        ksv_say_read(source->table);
    const ksv_problem *last = NULL;
    for (size_t i = 0; i < study->catalog.configs; i++) {
        const ksv_problem *problem = study->configs[i].problem;
        if (!last || problem->table != last->table || problem->label != last->label)
            introduce(problem);
        last = problem;
    }
    size_t runs = ksv_run_count(&study->catalog), wanted = 0, ranks = self->world->size;
    for (size_t i = 0; i < self->own_chunks.count; i++)
        wanted += self->own_chunks.items[i].wanted;
    if (self->team_size > 1)
        ksv_say(
            "Computing %zu of %zu runs on %zu ranks; batch learners are sharded over teams of %zu",
            wanted, runs, ranks, self->team_size);
    else
        ksv_say("Computing %zu of %zu runs on %zu rank%s", wanted, runs, ranks,
                ranks > 1 ? "s" : "");
}

static void work(ksv_scope *scope, void *context) {
    state *self = context;
    const ksv_world *world = self->world;
    ksv_assignment assignment = {
        .study = self->study,
        .folder = self->job->folder,
        .provenance = self->study->catalog.provenance,
        .missing = self->missing,
        .chunks = self->chunks,
        .of_tasks = self->of_tasks,
        .of_ranks = ksv_assign(scope, self->study, self->own_chunks, world->size, self->team_size),
        .claims = self->claims,
        .task = self->job->task,
        .rank = world->rank,
        .resources = self->resources,
        .team = ksv_world_team(world, scope, self->team_size),
        .shows_progress = world->rank == 0,
        .may_resume = self->has_checkpoints,
        .start = self->start,
        .deadline = self->start + self->job->max_seconds};
    const char **fields = assignment.provenance.fields;
    fields[KSV_LIBRARY_VERSIONS] =
        ksv_format(scope, "%s, %s", fields[KSV_LIBRARY_VERSIONS], ksv_mpi_version(scope));
    fields[KSV_RANKS] = ksv_format(scope, "%zu", world->size);
    fields[KSV_RANKS_PER_TRIAL] = ksv_format(scope, "%zu", self->team_size);
    if (world->rank == 0)
        announce(self);
    self->done_so_far = ksv_work_through(scope, &assignment);
}

/* A failure may have left a team waiting, and the others could work on for hours. */
static void work_or_abort(ksv_scope *scope, void *context) {
    const state *self = context;
    ksv_error error;
    if (ksv_try(scope, work, context, &error) == KSV_OK)
        return;
    if (self->world->size == 1)
        ksv_fail(scope, KSV_FAILED, "%s; the saved runs remain, and the same command resumes",
                 error.message);
    const unsigned patience = 5; /* seconds, for the first rank that fails to say why */
    if (ksv_is_first(scope, self->job->folder, self->number))
        ksv_say("kernsieve: rank %zu: %s", self->world->rank, error.message);
    else
        sleep(patience);
    ksv_world_abort(KSV_FAILED);
}

/* A task's job script reads this line, to decide whether to requeue. */
static void report_stop(ksv_scope *scope, void *context) {
    const state *self = context;
    const char *reason = self->done_so_far.stop == KSV_OUT_OF_TIME ? "the time limit" : "a signal";
    if (self->world->rank > 0)
        return;
    if (self->job->tasks > 0)
        printf("Saved %s before %s\n",
               self->done_so_far.saved         ? "runs"
               : self->done_so_far.checkpoints ? "a checkpoint"
                                               : "nothing",
               reason);
    ksv_fail(scope, KSV_STOPPED,
             "stopped by %s; the finished runs %sare saved, and the same command resumes", reason,
             self->done_so_far.checkpoints ? "and a checkpoint " : "");
}

static void merge(ksv_scope *scope, void *context) {
    const state *self = context;
    if (self->world->rank == 0)
        ksv_claims_sign_off(self->claims, self->job->task);
    if (self->world->rank > 0 || self->job->tasks > 0)
        return;
    ksv_tally tally = ksv_folder_merge(scope, self->job->folder, false, self->job->listener);
    if (tally.stored < tally.runs)
        ksv_fail(scope, KSV_STOPPED,
                 "%s holds %zu of %zu runs: another job has added to the study, a part was "
                 "damaged, or not every rank sees that folder",
                 self->job->folder, tally.stored, tally.runs);
    ksv_say("Wrote %s after %s", ksv_path(scope, self->job->folder, KSV_RESULTS_NAME),
            ksv_duration(ksv_now() - self->start).text);
}

void ksv_job_run(ksv_scope *scope, const ksv_world *world, const ksv_job *job) {
    state self = {.world = world, .job = job, .start = ksv_now()};
    self.resources = (ksv_resources){
        .ranks = world->size,
        .node_bytes = ksv_world_least(world, ksv_node_memory()),
        .share_bytes = ksv_world_least(world, ksv_node_memory() / (double)world->on_node),
        .process_bytes = ksv_world_least(world, ksv_process_memory())};
    self.number = ksv_unique_number(scope);
    ksv_world_broadcast(world, &self.number, sizeof self.number);
    ksv_world_do(world, scope, look_at_folder, &self);
    ksv_world_broadcast(world, self.core, sizeof self.core);
    read_or_leave_no_trace(scope, &self);
    ksv_world_do(world, scope, claim, &self);
    ksv_world_broadcast(world, self.missing, ksv_run_count(&self.study->catalog));
    ksv_world_broadcast(world, self.assigned, ksv_run_count(&self.study->catalog));
    self.has_checkpoints =
        ksv_world_most(world, ksv_exists(ksv_path(scope, job->folder, KSV_CHECKPOINTS_NAME)));
    ksv_world_do(world, scope, open_claims, &self);
    ksv_world_do(world, scope, work_or_abort, &self);
    ksv_work_done *done = &self.done_so_far;
    done->saved = ksv_world_most(world, done->saved);
    done->checkpoints = ksv_world_most(world, done->checkpoints);
    done->stop = (ksv_stop)ksv_world_most(world, done->stop);
    ksv_world_do(world, scope, self.done_so_far.stop == KSV_NOT_STOPPED ? merge : report_stop,
                 &self);
}
