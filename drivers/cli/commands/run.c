#include "cli/options.h"
#include "cli/summary.h"
#include "cluster/job.h"
#include "cluster/site.h"
#include "numeric/threads.h"
#include "store/folder.h"

#include <unistd.h>

typedef struct {
    const ksv_arguments *arguments;
    ksv_job job;
    size_t threads;
} request;

static void read_task(ksv_scope *scope, const char *text, ksv_job *job) {
    const char *slash = strchr(text, '/');
    if (!slash)
        ksv_fail(scope, KSV_BAD_INPUT, "--task is '%.80s', but must be I/N, such as 3/10", text);
    ksv_param count = {.name = "N in --task", .type = KSV_INTEGER, .min = 1, .max = 1e6};
    ksv_param index = {.name = "I in --task",
                       .type = KSV_INTEGER,
                       .min = 1,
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
    self->job = (ksv_job){.study = arguments->operands[0],
                          .folder = ksv_option_text(arguments, "output"),
                          .overrides = ksv_option_overrides(scope, arguments),
                          .ranks_per_trial = ksv_option_count(scope, arguments, "ranks-per-trial"),
                          .max_seconds = INFINITY};
    if (ksv_equal(self->job.study, "-") && arguments->world->size > 1)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "only one rank gets standard input, so put the study in a file");
    const char *limit = ksv_option_text(arguments, "max-time"),
               *task = ksv_option_text(arguments, "task"),
               *runs = ksv_option_text(arguments, "runs");
    self->threads = ksv_max(1, ksv_option_count(scope, arguments, "threads"));
    self->job.drops_stale = ksv_option_text(arguments, "drop-stale");
    if (self->threads > 1 && arguments->world->forbids_threads)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s was built without support for threads; leave out --threads",
                 ksv_mpi_version(scope));
    if (limit)
        self->job.max_seconds = ksv_seconds_parse(scope, "--max-time", limit, 1);
    if (task)
        read_task(scope, task, &self->job);
    if (runs)
        self->job.selection =
            (ksv_selection)ksv_name_require(scope, ksv_selection_names, runs, "value of --runs");
    if (runs && !task)
        self->job.tasks = 1;
}

static void warn_of_binding(const ksv_world *world, size_t threads) {
    size_t processors = (size_t)ksv_world_least(world, (double)ksv_bound_processors());
    if (processors < ksv_min(threads, (size_t)sysconf(_SC_NPROCESSORS_ONLN)) && world->rank == 0)
        ksv_say(
            "kernsieve: warning: a rank is bound to %zu processor%s, which its %zu threads must "
            "share; give mpirun --map-by slot:PE=%zu, or srun --cpus-per-task=%zu",
            processors, processors > 1 ? "s" : "", threads, threads, threads);
}

static void run(ksv_scope *scope, const ksv_arguments *arguments) {
    request self = {.arguments = arguments};
    ksv_world_do(arguments->world, scope, read_request, &self);
    if (self.threads > 1)
        warn_of_binding(arguments->world, self.threads);
    ksv_allow_threads(scope, self.threads);
    self.job.listener = ksv_summary_new(scope);
    ksv_job_run(scope, arguments->world, &self.job);
    if (arguments->world->rank == 0 && self.job.tasks == 0)
        ksv_print_summary(self.job.listener, ksv_path(scope, self.job.folder, KSV_RESULTS_NAME));
}

const ksv_command ksv_run_command = {
    .name = "run",
    .operands = "STUDY",
    .summary = "Run or resume a study, alone or under mpirun or srun",
    .least_operands = 1,
    .most_operands = 1,
    .options = KSV_OPTIONS(
        KSV_FOLDER_OPTION, KSV_STUDY_SET_OPTION, KSV_DROP_STALE_OPTION,
        {.name = "ranks-per-trial",
         .value = "N",
         .help =
             "shard each batch learner's rows over N ranks (default: chosen for speed and memory)"},
        {.name = "threads",
         .value = "N",
         .help = "give each rank N threads, for its batch learners (default: 1)"},
        {.name = "max-time",
         .value = "TIME",
         .help = "stop after this long, such as 90s, 30m or 2h, and exit with 75"},
        {.name = "task",
         .value = "I/N",
         .help = "compute only share I of N, and leave the merge to `kernsieve merge`"},
        {.name = "runs",
         .value = "KIND",
         .help =
             "likewise, only the runs of sharded batch learners (sharded) or the others (single)"}),
    .run = run,
    .uses_mpi = true};
