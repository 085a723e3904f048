#include "cli/options.h"
#include "cluster/queue.h"
#include "store/folder.h"
#include "system/process.h"

static void cancel(ksv_scope *scope, const ksv_arguments *arguments) {
    const char *folder = arguments->operands[0], *trouble;
    ksv_folder_catalog(scope, folder);
    const char *jobs = ksv_queued_jobs(scope, folder, &trouble);
    if (!jobs)
        ksv_fail(scope, KSV_FAILED, "cannot cancel: %s", trouble);
    if (!*jobs) {
        ksv_say("%s has no jobs in the queue", folder);
        return;
    }
    ksv_publish_text(scope, ksv_path(scope, folder, KSV_CANCELLED_NAME), "");
    ksv_buffer output = ksv_buffer_new(scope);
    const char *name = ksv_job_name(scope, folder);
    /* Waiting jobs first, so that none starts as a running one ends. */
    if (ksv_process_run((const char *[]){"scancel", "--name", name, "--state", "PENDING", NULL},
                        &output, false) != 0 ||
        ksv_process_run((const char *[]){"scancel", "--name", name, NULL}, &output, false) != 0)
        ksv_fail(scope, KSV_FAILED, "scancel failed");
    ksv_say("Cancelled the jobs of %s; the saved runs remain, and `kernsieve submit` resumes",
            folder);
}

const ksv_command ksv_cancel_command = {.name = "cancel",
                                        .operands = "DIR",
                                        .summary =
                                            "Cancel a study's Slurm jobs, and keep its saved runs",
                                        .least_operands = 1,
                                        .most_operands = 1,
                                        .options = NULL,
                                        .run = cancel};
