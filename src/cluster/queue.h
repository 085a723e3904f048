/* A study's jobs in Slurm's queue. They are found by their stored ids and, because ids are reused,
 * by their working folder. */
#pragma once

#include "base/text.h"

/* A line for each job, as `sbatch --parsable` prints it: its id, and perhaps ";" and its cluster.
 */
#define KSV_JOBS_NAME "slurm/jobs"
/* While this file exists, no job of the study requeues itself. */
#define KSV_CANCELLED_NAME "slurm/cancelled"

/* Removes from our environment what would mislead Slurm's commands or reach our jobs: the user's
 * filters, and the marks of any job that we run in. */
void ksv_clean_environment(ksv_scope *scope);
const char *ksv_job_name(ksv_scope *scope, const char *folder);
/* Lines of a job's id, a space and its state; none if the study was never submitted. NULL, with the
 * reason in `*trouble`, if Slurm cannot be asked. */
const char *ksv_queued_jobs(ksv_scope *scope, const char *folder, const char **trouble);
/* Those of such lines. False if scancel fails. */
bool ksv_cancel_jobs(ksv_scope *scope, const char *folder, const char *lines);
/* The ID or ID;CLUSTER that sbatch has printed. If that is unclear, squeue is asked. NULL if
 * neither tells. */
char *ksv_submitted_job(ksv_scope *scope, const char *folder, const char *output);
