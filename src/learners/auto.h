/* The solver of auto: greedy interpolation that learns the three parts of a split in turn.
 * selection/auto.c chooses its hyperparameters, and prepares its rows. */
#pragma once

#include "learners/auto_options.h"
#include "learners/learner.h"

extern const ksv_learner_type ksv_auto_learner;

/* Before the first step, with the observer set. The arrays must outlive the training. */
void ksv_auto_begin(ksv_learner *learner, const ksv_auto_options *options);
