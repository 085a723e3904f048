#include "cli/options.h"
#include "cluster/layout.h"
#include "cluster/queue.h"
#include "cluster/site.h"
#include "numeric/cores.h"
#include "store/folder.h"
#include "store/stored_study.h"
#include "system/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    ksv_scope *scope;
    const char *folder;
    ksv_settings site;
    const ksv_study *study;
} submission;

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

static void print_job(const char *id, const ksv_script *script) {
    printf("%s %s: %zu task%s of %zu rank%s", id, script->name, script->tasks,
           script->tasks > 1 ? "s" : "", script->ranks, script->ranks > 1 ? "s" : "");
    if (script->threads > 1)
        printf(" with %zu threads each", script->threads);
    if (script->nodes > 0)
        printf(", on %zu whole node%s a task", script->nodes, script->nodes > 1 ? "s" : "");
    printf("\n");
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
            print_job(id, script);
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
        if (ksv_starts_with(*option, "--exclus"))
            takes = !strchr(*option, '=');
    return takes;
}

static void refuse_idle_nodes(const submission *self) {
    bool fills_nodes = ksv_integer(&self->site, "cores_per_node") > 0;
    if (fills_nodes && !ksv_is_built_with_mpi)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "this build has no MPI, so it cannot fill whole nodes; remove cores_per_node, or "
                 "install from the source where there is MPI");
    bool has_teams = ksv_is_built_with_mpi && ksv_integer(&self->site, "ranks") != 1,
         has_one_core_tasks = false;
    for (size_t i = 0; i < self->study->catalog.configs; i++)
        has_one_core_tasks |= ksv_learner_type_of(&self->study->configs[i].learner)->is_sharded
                                  ? !has_teams && ksv_integer(&self->site, "threads") == 1
                                  : ksv_integer(&self->site, "tasks") != 1;
    if (!fills_nodes && has_one_core_tasks && takes_whole_nodes(&self->site))
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "with --exclusive, each one-core task of the array would take a whole node; "
                 "set cores_per_node in the site file to fill the nodes, or use --exclusive=user");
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
    ksv_workload work = {.scope = scope, .site = self.site, .study = self.study};
    work.outcomes = ksv_folder_claim(scope, self.folder, self.study,
                                     (ksv_claim){.thoroughly = true, .may_drop = drops_stale});
    work.forecasts = ksv_forecast_study(scope, self.study);

    if (!ksv_is_built_with_mpi)
        ksv_say("This build has no MPI, so every task has one rank");
    ksv_script scripts[] = {[KSV_ARRAYS] = {.name = "merge",
                                            .tasks = 1,
                                            .ranks = 1,
                                            .threads = 1,
                                            .bytes = ksv_merge_bytes(scope, &self.study->catalog)}};
    ksv_lay_out(&work, scripts);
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
