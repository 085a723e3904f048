#include "cluster/queue.h"

#include "system/digest.h"
#include "system/process.h"

const char *ksv_job_name(ksv_scope *scope, const char *folder) {
    unsigned char digest[KSV_DIGEST_BYTES];
    const char *path = ksv_absolute(scope, folder);
    ksv_sha256(scope, path, strlen(path), digest);
    return ksv_format(scope, "kernsieve-%s", ksv_hex(scope, digest, 6));
}

const char *ksv_queued_jobs(ksv_scope *scope, const char *folder, const char **trouble) {
    if (!ksv_exists(ksv_path(scope, folder, "slurm/jobs")))
        return "";
    ksv_buffer lines = ksv_buffer_new(scope);
    int status =
        ksv_process_run((const char *[]){"squeue", "--noheader", "--all", "--name",
                                         ksv_job_name(scope, folder), "--format", "%i %T", NULL},
                        &lines, false);
    *trouble = status < 0 ? "there is no squeue on this machine" : "squeue failed";
    return status == 0 ? lines.data : NULL;
}
