/* A study's jobs in Slurm's queue. They are found by a name made from the folder's path, because
 * job ids are reused. */
#ifndef KSV_QUEUE_H
#define KSV_QUEUE_H

#include "base/text.h"

/* While this file exists, no job of the study requeues itself. */
#define KSV_CANCELLED_NAME "slurm/cancelled"

const char *ksv_job_name(ksv_scope *scope, const char *folder);
/* Lines of a job's id, a space and its state; none if the study was never submitted. NULL, with the
 * reason in `*trouble`, if Slurm cannot be asked. */
const char *ksv_queued_jobs(ksv_scope *scope, const char *folder, const char **trouble);

#endif
