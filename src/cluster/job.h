/* One job on a study: claim the folder, compute what is missing, and merge. */
#pragma once

#include "cluster/world.h"
#include "store/folder.h"

typedef enum { KSV_ALL_RUNS, KSV_SINGLE_RUNS, KSV_SHARDED_RUNS } ksv_selection;

/* The values of --runs. Ends with NULL. */
extern const char *const ksv_selection_names[];
bool ksv_selects(ksv_selection selection, const ksv_config *config);

typedef struct {
    const char *study, *folder;
    ksv_node overrides;
    size_t ranks_per_trial; /* 0 to choose */
    double max_seconds;     /* infinite for no limit */
    /* A job that is one of `tasks` computes its share of the selected runs, and does not merge. */
    size_t task, tasks;
    ksv_selection selection;
    bool drops_stale;
    ksv_run_listener *listener; /* of the merge */
} ksv_job;

/* Every rank calls this. It fails on all ranks alike, with a message on one. */
void ksv_job_run(ksv_scope *scope, const ksv_world *world, const ksv_job *job);
