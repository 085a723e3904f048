/* Whether this build computes what other builds have stored. */
#pragma once

#include "store/inventory.h"

typedef struct {
    const char *learners; /* the stale ones, each with its first difference; NULL if none is */
    bool *is_stale;       /* for each configuration */
} ksv_staleness;

/* Recomputes the start of stored runs of each learner: about a second's worth, and at least one
 * record. Passes over the stores that are marked as checked. A run that this machine has no memory
 * for is refused or, if `may_drop`, counts as stale. */
ksv_staleness ksv_find_stale(ksv_inventory *inventory, const ksv_study *study, bool may_drop,
                             const ksv_observer *watcher);
