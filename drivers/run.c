#include "command.h"
#include "study/folder.h"
#include "study/job.h"
#include "summary.h"

typedef struct {
    const ksv_arguments *arguments;
    ksv_job job;
} request;

static void read_request(ksv_scope *scope, void *context) {
    request *self = context;
    const ksv_arguments *arguments = self->arguments;
    self->job = (ksv_job){arguments->operands[0], ksv_option_text(arguments, "output"),
                          ksv_option_values(arguments, "set"),
                          ksv_option_count(scope, arguments, "ranks-per-trial"), INFINITY};
}

static void run(ksv_scope *scope, const ksv_arguments *arguments) {
    request self = {arguments};
    ksv_world_do(arguments->world, scope, read_request, &self);
    ksv_job_run(scope, arguments->world, &self.job);
    if (arguments->world->rank == 0 && self.job.tasks == 0)
        ksv_print_summary(scope, ksv_path(scope, self.job.folder, KSV_RESULTS_NAME));
}

const ksv_command ksv_run_command = {
    "run",
    "STUDY",
    "Run or resume a study, alone or under mpirun or srun",
    1,
    1,
    KSV_OPTIONS(
        KSV_FOLDER_OPTION, KSV_STUDY_SET_OPTION,
        {"ranks-per-trial", 0, "N",
         "shard each pool learner's rows over N ranks (default: chosen for speed and memory)"}),
    run,
    .uses_mpi = true};
