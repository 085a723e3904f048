/* One learner on one problem, scored, in memory. */
#pragma once

#include "learners/learner.h"
#include "problems/problem.h"
#include "trial/metrics.h"

typedef struct {
    const ksv_problem *problem;
    ksv_settings learner;
    ksv_recording recording;
    const ksv_added_metrics *added;   /* the study's; may be NULL */
    const char *label;                /* the learner's; NULL if it has none */
    bool takes_snapshot, keeps_model; /* in trial 0 */
    ksv_cost cost;                    /* of a run that takes every planned step */
} ksv_config;

/* Every rank of the team calls this; `team` is NULL for one that works alone. `watcher`, which
 * may be NULL too, is told only the progress, and gives any checkpoint. The scope owns the result,
 * which is whole on rank 0.
 */
ksv_run ksv_trial_run(ksv_scope *scope, const ksv_config *config, ksv_seed seed, ksv_team *team,
                      const ksv_observer *watcher);
/* Training, scoring and data together, for a run that ends after so many steps. */
ksv_cost ksv_trial_cost(const ksv_config *config, size_t steps);
