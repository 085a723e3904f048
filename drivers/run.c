#include "command.h"
#include "site.h"
#include "study/folder.h"
#include "study/job.h"
#include "summary.h"

typedef struct {
    const ksv_arguments *arguments;
    ksv_job job;
} request;

static void read_task(ksv_scope *scope, const char *text, ksv_job *job) {
    const char *slash = strchr(text, '/');
    if (!slash)
        ksv_fail(scope, KSV_BAD_INPUT, "--task is '%.80s', but must be I/N, such as 3/10", text);
    ksv_param count = {"N in --task", KSV_INTEGER, .min = 1, .max = 1e6};
    ksv_param index = {"I in --task", KSV_INTEGER, .min = 1,
                       .max = ksv_value_parse(scope, &count, slash + 1).number};
    job->tasks = (size_t)index.max;
    job->task =
        (size_t)ksv_value_parse(scope, &index, ksv_format(scope, "%.*s", (int)(slash - text), text))
            .number -
        1;
}

static void read_request(ksv_scope *scope, void *context) {
    request *self = context;
    const ksv_arguments *arguments = self->arguments;
    self->job = (ksv_job){arguments->operands[0], ksv_option_text(arguments, "output"),
                          ksv_option_overrides(scope, arguments),
                          ksv_option_count(scope, arguments, "ranks-per-trial"), INFINITY};
    const char *limit = ksv_option_text(arguments, "max-time"),
               *task = ksv_option_text(arguments, "task"),
               *runs = ksv_option_text(arguments, "runs");
    self->job.drops_stale = ksv_option_text(arguments, "drop-stale");
    if (limit)
        self->job.max_seconds = ksv_seconds_parse(scope, "--max-time", limit, 1);
    if (task)
        read_task(scope, task, &self->job);
    if (runs)
        self->job.selection = (ksv_selection)ksv_name_require(
            scope, (const char *[]){"all", "single", "sharded", NULL}, runs, "value of --runs");
    if (runs && !task)
        self->job.tasks = 1;
}

static void run(ksv_scope *scope, const ksv_arguments *arguments) {
    request self = {arguments};
    ksv_world_do(arguments->world, scope, read_request, &self);
    self.job.onlooker = ksv_summary_new(scope);
    ksv_job_run(scope, arguments->world, &self.job);
    if (arguments->world->rank == 0 && self.job.tasks == 0)
        ksv_print_summary(self.job.onlooker, ksv_path(scope, self.job.folder, KSV_RESULTS_NAME));
}

const ksv_command ksv_run_command = {
    "run",
    "STUDY",
    "Run or resume a study, alone or under mpirun or srun",
    1,
    1,
    KSV_OPTIONS(
        KSV_FOLDER_OPTION, KSV_STUDY_SET_OPTION, KSV_DROP_STALE_OPTION,
        {"ranks-per-trial", 0, "N",
         "shard each pool learner's rows over N ranks (default: chosen for speed and memory)"},
        {"max-time", 0, "TIME", "stop after this long, such as 90s, 30m or 2h, and exit with 75"},
        {"task", 0, "I/N", "compute only share I of N, and leave the merge to `kernsieve merge`"},
        {"runs", 0, "KIND",
         "likewise, only the runs of sharded pool learners (sharded) or the others (single)"}),
    run,
    .uses_mpi = true};
