/* What the selector tells the solver of `auto`. */
#pragma once

#include "base/split.h"
#include "solvers/target_warp.h"

/* How the centres are fitted to the rows. */
typedef struct {
    ksv_target_warp target_warp;   /* whose bias correction the learner sets */
    double curvature, logit_ridge; /* as in solvers/logistic_refit.h; 0 for least squares */
    const double *ridge_factors;   /* for each output, on the refit's ridge; may be NULL */
} ksv_auto_loss;

typedef struct {
    ksv_split split;
    ksv_auto_loss *loss;
    bool interpolates, has_patches;
    size_t most_centres;   /* may be 0 */
    bool ends_before_test; /* for a validation fit, which leaves no model */
    ksv_held held;         /* gets each part's predictions, just before that part is learnt */
} ksv_auto_options;
