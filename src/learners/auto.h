/* The solver of auto: greedy interpolation that learns the three parts of a split in turn.
 * selection/auto.c chooses its hyperparameters, and prepares its rows. */
#pragma once

#include "learners/auto_options.h"
#include "learners/learner.h"

extern const ksv_learner_type ksv_auto_learner;

/* Patches are tried on so many rows, against a greedy model of this size. */
enum { KSV_TRIED_ROWS = 40000, KSV_RIVAL_CENTRES = 512, KSV_RIVAL_ROWS = 16384 };

/* The settings of the greedy model ask for that model. */
bool ksv_allows_patches(const ksv_settings *settings);
/* Whether a greedy model would leave out enough of so many distinct rows. */
bool ksv_has_rows_for_patches(size_t rows, bool has_logits);
/* Before the first step, with the observer set. The arrays must outlive the training. */
void ksv_auto_begin(ksv_learner *learner, const ksv_auto_options *options);
