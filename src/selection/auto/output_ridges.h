#pragma once

#include "selection/auto/optimiser.h"

/* Gives an output another ridge than the candidate's, with the trend that goes with it, if its
 * leave-one-out error is then clearly less. An output that is not clearly better than its mean gets
 * the greatest ridge, which leaves only that mean. `scope` owns the factors. Returns which outputs
 * those are. Without a kernel, the greater ridges act on the trend alone. */
const bool *ksv_adjust_ridges(ksv_scope *scope, const ksv_optimiser *optimiser,
                              const ksv_sample *sample, ksv_candidate *candidate);
