/* The learner auto, with what has been chosen for it. */
#pragma once

#include "selection/auto/tuning.h"

/* The centres that the final model may have. */
size_t ksv_most_centres(const ksv_tuning *tuning, const ksv_choice *choice);
/* Room for the rows that the split holds out. All NaN, as they stay if the run diverges. */
ksv_held ksv_held_new(ksv_scope *scope, const ksv_tuning *tuning, const ksv_split *split);
/* Prepares the scaled `rows`, which must outlive the learner, and starts it on them. Unless the
 * options have a loss, it gets a copy of the choice's. */
ksv_learner *ksv_learner_of_choice(ksv_scope *scope, const ksv_tuning *tuning,
                                   const ksv_choice *choice, ksv_samples *rows,
                                   ksv_auto_options options);
/* What it makes of the rows that are held out, with at most so many centres, from at most so many
 * training rows.
 */
ksv_held ksv_validation_fit(ksv_scope *scope, const ksv_tuning *tuning, const ksv_choice *choice,
                            ksv_split split, size_t centres, size_t training);
/* What a quick model with this choice leaves of the targets of all the rows. */
double *ksv_residuals_of(ksv_scope *scope, const ksv_tuning *tuning, const ksv_choice *choice,
                         const ksv_split *split);
/* Whether rounding would keep this choice from meeting epsilon. */
bool ksv_is_too_smooth(ksv_scope *scope, const ksv_tuning *tuning, const ksv_choice *choice,
                       const ksv_split *split);
