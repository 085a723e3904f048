/* A static schedule, which every rank works out alike, so there is no coordinator. Runs of pool
 * learners go to teams first, then the other runs to single ranks. Within each phase the costliest
 * run goes to whoever has the least work so far. */
#ifndef KSV_SCHEDULE_H
#define KSV_SCHEDULE_H

#include "study/estimate.h"

typedef struct {
    size_t ranks, on_node;
    double node_bytes, process_bytes;
} ksv_resources;

/* One rank's runs, by number, in the order to compute them. */
typedef struct {
    uint32_t *runs;
    size_t count;
    double seconds;      /* estimated, for this rank */
    double most_seconds; /* and for the busiest */
} ksv_share;

/* Throughout, `wanted` has a flag for each run of the study. */

/* The team size with the shortest schedule that fits in memory, or `asked` if that is not 0.
 * Refuses a study that does not fit. */
size_t ksv_choose_team_size(ksv_scope *scope, const ksv_study *study, const bool *wanted,
                            const ksv_resources *resources, size_t asked);
ksv_share ksv_deal(ksv_scope *scope, const ksv_study *study, const bool *wanted, size_t rank,
                   size_t ranks, size_t team_size);

#endif
