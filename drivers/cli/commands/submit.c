#include "cli/options.h"
#include "cluster/queue.h"
#include "cluster/scripts.h"
#include "cluster/site.h"
#include "numeric/cores.h"
#include "store/folder.h"
#include "store/stored_study.h"
#include "study/forecast.h"
#include "system/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SECONDS_A_TASK 300.0

typedef struct {
    ksv_scope *scope;
    const char *folder;
    ksv_settings site;
    const ksv_study *study;
    const ksv_forecast *forecasts;
    const int8_t *outcomes;
} submission;

/* The array for the missing runs of batch learners, or for the others. It may have no tasks. */
static ksv_script plan_array(const submission *self, bool of_sharded) {
    const ksv_catalog *catalog = &self->study->catalog;
    ksv_script script = {
        .name = of_sharded ? "shards" : "array",
        .runs = of_sharded ? "sharded" : "single",
        .ranks = of_sharded && ksv_is_built_with_mpi ? ksv_integer(&self->site, "ranks") : 1};
    size_t team = script.ranks > 1 && ksv_integer(&self->site, "ranks_per_trial")
                      ? ksv_integer(&self->site, "ranks_per_trial")
                      : script.ranks;
    size_t runs = 0, slowest = 0;
    double seconds = 0, longest = 0, available = 0,
           limit = ksv_working_seconds(self->scope, &self->site),
           slices = 1 + ksv_number(&self->site, "max_requeues");
    for (size_t i = 0; i < catalog->configs; i++) {
        const ksv_config *config = &self->study->configs[i];
        size_t missing = 0;
        for (size_t trial = 0; trial < catalog->trials; trial++)
            missing += self->outcomes[i * catalog->trials + trial] == KSV_LIVE;
        if (missing == 0 || ksv_learner_type_of(&config->learner)->is_sharded != of_sharded)
            continue;
        double each = ksv_forecast_seconds(&self->forecasts[i], team);
        runs += missing;
        seconds += (double)missing * self->forecasts[i].seconds;
        double allowed =
            ksv_can_resume(ksv_learner_type_of(&config->learner)) ? slices * limit : limit;
        if (each > allowed && each > longest) {
            slowest = i;
            longest = each;
            available = allowed;
        }
        script.bytes = fmax(script.bytes, ksv_run_bytes(self->study, &config->cost, team));
    }
    if (longest > 0)
        ksv_say("kernsieve: warning: a run of '%s' may take %s, and the time limit leaves %s%s",
                catalog->labels[slowest], ksv_duration(longest).text, ksv_duration(available).text,
                ksv_can_resume(ksv_learner_type_of(&self->study->configs[slowest].learner))
                    ? " with every requeue; raise `time` or `max_requeues`, or submit again later"
                    : "; it has no checkpoints and is abandoned at the limit, so raise `time`");
    size_t automatic =
        (size_t)fmin(ceil(seconds / (double)script.ranks / SECONDS_A_TASK),
                     ceil(ksv_number(&self->site, "max_tasks") / (double)script.ranks));
    script.tasks = ksv_min(runs, !of_sharded && ksv_integer(&self->site, "tasks")
                                     ? ksv_integer(&self->site, "tasks")
                                     : ksv_max(1, automatic));
    return script;
}

/* Returns the job's line, and adds it to the folder's list. */
static char *start_job(const submission *self, const char *const *words, ksv_buffer *jobs) {
    const char *script = words[ksv_name_count(words) - 1];
    ksv_buffer output = ksv_buffer_new(self->scope);
    if (ksv_process_run(words, &output, false) != 0) {
        if (jobs->length)
            ksv_cancel_jobs(self->scope, self->folder, jobs->data);
        ksv_fail(self->scope, KSV_FAILED,
                 "sbatch refused %s, so nothing is submitted; check the site file", script);
    }
    char *job = ksv_submitted_job(self->scope, self->folder, output.data);
    if (!job)
        ksv_fail(self->scope, KSV_FAILED,
                 "sbatch took %s, but printed no job id. The job may be in the queue, so end it "
                 "with `scancel --name=%s` before you submit again",
                 script, ksv_job_name(self->scope, self->folder));
    ksv_buffer_print(jobs, "%s\n", job);
    ksv_publish_text(self->scope, ksv_path(self->scope, self->folder, KSV_JOBS_NAME), jobs->data);
    return job;
}

/* `after` lists the earlier jobs, which are on `cluster` if that is not NULL. */
static const char *const *command_for(const submission *self, const ksv_script *script,
                                      const char *path, const char *after, const char *cluster) {
    ksv_scope *scope = self->scope;
    const char *folder = ksv_absolute(scope, self->folder);
    ksv_names words = ksv_names_new(scope);
    ksv_names_add(&words, "sbatch");
    ksv_names_add(&words, "--parsable");
    for (const char **option = ksv_script_options(scope, script, &self->site, folder).items;
         *option; option++)
        ksv_names_add(&words, *option);
    ksv_names_add(&words, "--chdir");
    ksv_names_add(&words, folder);
    if (cluster)
        ksv_names_add(&words, ksv_format(scope, "--clusters=%s", cluster));
    if (!script->runs && *after) /* not afterok, which waits for ever once a task has failed */
        ksv_names_add(&words, ksv_format(scope, "--dependency=afterany%s", after));
    if (strpbrk(folder, "%\\")) /* Slurm reads patterns in the working directory too */
        ksv_names_add(&words, ksv_log_option(scope, script, folder));
    ksv_names_add(&words, path);
    return words.items;
}

static void submit_scripts(const submission *self, const ksv_script *scripts, size_t count,
                           bool is_dry) {
    ksv_scope *scope = self->scope;
    const char *folder = ksv_absolute(scope, self->folder), *cluster = NULL;
    ksv_buffer jobs = ksv_buffer_new(scope), after = ksv_buffer_new(scope);
    for (const ksv_script *script = scripts; script < scripts + count; script++) {
        if (script->tasks == 0)
            continue;
        const char *path = ksv_format(scope, "%s/slurm/%s.sh", folder, script->name);
        ksv_publish_text(
            scope, path,
            ksv_script_text(scope, script, &self->site, folder, self->study->catalog.title));
        const char *const *words = command_for(self, script, path, after.data, cluster);
        char *rest =
            is_dry ? ksv_format(scope, "%s_ID", script->name) : start_job(self, words, &jobs);
        const char *id = strsep(&rest, ";");
        cluster = rest;
        ksv_buffer_print(&after, ":%s", id);
        for (size_t i = 0; is_dry && words[i]; i++)
            printf("%s%c", ksv_shell_word(scope, words[i]), words[i + 1] ? ' ' : '\n');
        if (!is_dry)
            printf("%s %s: %zu task%s of %zu rank%s\n", id, script->name, script->tasks,
                   script->tasks > 1 ? "s" : "", script->ranks, script->ranks > 1 ? "s" : "");
    }
}

static void require_idle_slurm(ksv_scope *scope, const char *folder, bool is_dry) {
    ksv_buffer ignored = ksv_buffer_new(scope);
    if (!is_dry && ksv_process_run((const char *[]){"sbatch", "--help", NULL}, &ignored, true) < 0)
        ksv_fail(scope, KSV_FAILED,
                 "there is no sbatch on this machine; submit from a login node, see the scripts "
                 "with --dry-run, or use `kernsieve run`");
    const char *trouble, *jobs = ksv_queued_jobs(scope, folder, &trouble);
    if (!jobs && !is_dry)
        ksv_fail(scope, KSV_FAILED,
                 "%s, so the earlier jobs may still be there; try again or, if they have ended, "
                 "remove %s",
                 trouble, ksv_path(scope, folder, KSV_JOBS_NAME));
    if (jobs && *jobs)
        ksv_fail(
            scope, KSV_BAD_INPUT,
            "%s still has jobs in the queue; wait for them, or end them with `kernsieve cancel`",
            folder);
}

/* With a value, as in --exclusive=user, a user's tasks still share a node. */
static bool takes_whole_nodes(const ksv_settings *site) {
    const char *variable = getenv("SBATCH_EXCLUSIVE");
    bool takes =
        variable && !ksv_is_listed((const char *[]){"user", "mcs", "topo", NULL}, variable);
    for (const char *const *option = ksv_setting(site, "sbatch_options")->items; *option; option++)
        if (strncmp(*option, "--exclus", strlen("--exclus")) == 0)
            takes = !strchr(*option, '=');
    return takes;
}

static void refuse_idle_nodes(const submission *self) {
    bool has_teams = ksv_is_built_with_mpi && ksv_integer(&self->site, "ranks") != 1,
         has_one_core_tasks = false;
    for (size_t i = 0; i < self->study->catalog.configs; i++)
        has_one_core_tasks |= ksv_learner_type_of(&self->study->configs[i].learner)->is_sharded
                                  ? !has_teams
                                  : ksv_integer(&self->site, "tasks") != 1;
    if (has_one_core_tasks && takes_whole_nodes(&self->site))
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "with --exclusive, each one-core task of the array would take a whole node; "
                 "remove it from sbatch_options, and unset SBATCH_EXCLUSIVE, or use "
                 "--exclusive=user");
}

static void submit(ksv_scope *scope, const ksv_arguments *arguments) {
    submission self = {.scope = scope,
                       .folder = ksv_option_text(arguments, "output"),
                       .site = ksv_site_read(scope, ksv_option_text(arguments, "site"))};
    bool is_dry = ksv_option_text(arguments, "dry-run"),
         drops_stale = ksv_option_text(arguments, "drop-stale");
    if (is_dry && drops_stale)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "--drop-stale moves stored runs, so it cannot go with --dry-run");
    ksv_clean_environment(scope);
    require_idle_slurm(scope, self.folder, is_dry);
    const ksv_value *chosen = ksv_setting(&self.site, "blas_core");
    const char *core = chosen->is_set ? chosen->text : ksv_folder_core(scope, self.folder);
    if (core)
        ksv_blas_pin_core(scope, core);
    ksv_node overrides = ksv_option_overrides(scope, arguments);
    self.study = ksv_study_load(scope, arguments->operands[0], &overrides, NULL);
    refuse_idle_nodes(&self);
    self.outcomes = ksv_folder_claim(scope, self.folder, self.study,
                                     (ksv_claim){.thoroughly = true, .may_drop = drops_stale});
    self.forecasts = ksv_forecast_study(scope, self.study);

    if (!ksv_is_built_with_mpi)
        ksv_say("This build has no MPI, so every task has one rank");
    const ksv_script scripts[] = {plan_array(&self, false),
                                  plan_array(&self, true),
                                  {.name = "merge",
                                   .runs = NULL,
                                   .tasks = 1,
                                   .ranks = 1,
                                   .bytes = ksv_merge_bytes(scope, &self.study->catalog)}};
    ksv_make_folders(scope, ksv_path(scope, self.folder, "slurm/logs"));
    if (!is_dry)
        ksv_folder_clear_work(scope, self.folder,
                              false); /* so that the missing runs are assigned afresh */
    if (!is_dry)
        unlink(ksv_path(scope, self.folder, KSV_CANCELLED_NAME));
    submit_scripts(&self, scripts, KSV_COUNT_OF(scripts), is_dry);
    ksv_say(is_dry ? "Wrote the scripts in %s/slurm, and submitted nothing"
                   : "Follow the study with `kernsieve status %s`",
            self.folder);
}

const ksv_command ksv_submit_command = {
    .name = "submit",
    .operands = "STUDY",
    .summary = "Write and submit the Slurm jobs of a study",
    .least_operands = 1,
    .most_operands = 1,
    .options = KSV_OPTIONS(
        KSV_FOLDER_OPTION, KSV_STUDY_SET_OPTION, KSV_DROP_STALE_OPTION,
        {.name = "site",
         .value = "FILE",
         .help = "the cluster's partition, account, limits and modules; see `kernsieve list site`"},
        {.name = "dry-run",
         .help = "write the scripts and print the commands, but submit nothing"}),
    .run = submit};
