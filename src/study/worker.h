/* Computes one rank's share of the runs, and saves them as it goes. */
#ifndef KSV_WORKER_H
#define KSV_WORKER_H

#include "study/schedule.h"

typedef struct {
    const ksv_study *study;
    const char *folder;
    ksv_provenance provenance;
    ksv_share share;
    ksv_team *team;
    bool shows_progress;
    double start, deadline; /* on the clock of ksv_now */
} ksv_assignment;

/* From now on SIGUSR1, SIGTERM and SIGINT stop the work at its next checkpoint. */
void ksv_catch_stop_signals(void);
/* Fails with KSV_STOPPED after a signal or at the deadline, having saved every finished run. */
void ksv_work_through(ksv_scope *scope, const ksv_assignment *assignment);

#endif
