#include "cli/options.h"
#include "cluster/queue.h"
#include "store/folder.h"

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
    if (!ksv_cancel_jobs(scope, folder, jobs))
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
