/* Computes one rank's share of the runs and then what others have not begun, and saves as it goes.
 */
#pragma once

#include "cluster/claim_file.h"
#include "study/schedule.h"

typedef enum { KSV_NOT_STOPPED, KSV_OUT_OF_TIME, KSV_TOLD_TO_END } ksv_stop;

typedef struct {
    const ksv_study *study;
    const char *folder;
    ksv_provenance provenance;
    const bool *missing;             /* for each run */
    ksv_chunks chunks;               /* of the whole array, with their missing runs */
    ksv_schedule of_tasks, of_ranks; /* the second has only this task's chunks */
    ksv_claim_file *claims;
    size_t task, rank;
    ksv_resources resources;
    ksv_team *team;
    bool shows_progress, may_resume; /* the second: there are checkpoints */
    double start, deadline;          /* on the clock of ksv_now */
} ksv_assignment;

typedef struct {
    size_t saved, checkpoints; /* runs; and those written at the stop */
    ksv_stop stop;
} ksv_work_done;

/* Short runs would otherwise hand their memory back to the system, and fault it in again. */
void ksv_keep_freed_memory(void);
/* From now on SIGUSR1, SIGTERM and SIGINT stop the work at its next report. The first
 * warns of a time limit. */
void ksv_catch_stop_signals(void);
bool ksv_has_stop_signal(void);
/* Ends early after a signal or at the deadline. Every finished run is saved, even on a failure. */
ksv_work_done ksv_work_through(ksv_scope *scope, const ksv_assignment *assignment);
