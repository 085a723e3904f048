/* A row with a missing input is noisier than a whole one, by what that input would have told. Where
 * whole rows have little noise, a model that took the two alike would follow that noise. */
#pragma once

#include "selection/auto/tuning.h"

/* The training rows' weights, with a factor on rows that have a gap if that is clearly likelier on
 * the split's training rows. `marks_gaps` flags the inputs that are above 0 in such rows. It sets
 * the tuning's least ridge, and makes the indicators of a few rows idle. The indicators of noisy
 * rows only shift the trend: the prediction at a filled value is not the mean over the unknown one.
 */
double *ksv_weights_for_gaps(ksv_scope *scope, ksv_tuning *tuning, const ksv_split *split,
                             const bool *marks_gaps);
