/* Whether this build computes what other builds have stored. */
#ifndef KSV_STALENESS_H
#define KSV_STALENESS_H

#include "study/inventory.h"

typedef struct {
    const char *learners; /* the stale ones, each with its first difference; NULL if none is */
    bool *is_stale;       /* for each configuration */
} ksv_staleness;

/* Recomputes the start of stored runs of each learner: about a second's worth, and at least one
 * record. Passes over the runs of the builds that are listed as `checked`. */
ksv_staleness ksv_find_stale(ksv_inventory *inventory, const ksv_study *study, const char *checked,
                             ksv_team *alone);

#endif
