/* When a run writes a checkpoint of its own accord: at doubling intervals, as long as all of them
 * together stay within a small share of its time. */
#pragma once

#include "store/checkpoint_store.h"

typedef struct {
    double start, next, spent; /* of the run in hand */
    double bytes_a_second;     /* as last measured; 0 before that */
} ksv_pacing;

void ksv_pacing_begin(ksv_pacing *pacing);
/* By the whole team, once any rank's `next` has passed. True if it wrote one. */
bool ksv_pacing_consider(ksv_pacing *pacing, ksv_checkpoint_store *store, ksv_team *team);
