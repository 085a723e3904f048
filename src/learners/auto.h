/* The solver of auto: greedy interpolation that learns the three parts of a split in turn.
 * selection/auto.c chooses its hyperparameters, and prepares its rows. */
#pragma once

#include "base/split.h"
#include "learners/learner.h"
#include "solvers/target_warp.h"

extern const ksv_learner_type ksv_auto_learner;

typedef struct {
    ksv_split split;
    ksv_target_warp target_warp;
    bool interpolates;
    size_t most_centres;   /* may be 0 */
    bool ends_before_test; /* for a validation fit, which leaves no model */
    ksv_held held;         /* gets each part's predictions, just before that part is learnt */
} ksv_auto_options;

/* Before the first step, with the observer set. The arrays must outlive the training. */
void ksv_auto_begin(ksv_learner *learner, const ksv_auto_options *options);
