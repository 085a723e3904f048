/* What greedy shares with auto and interpolation. */
#pragma once

#include "learners/learner.h"
#include "solvers/newton.h"

/* Residuals below this share of the largest target are rounding error. */
#define KSV_RESIDUAL_FLOOR 1e-13

extern const ksv_param ksv_rule_param, ksv_beta_param;
/* These read those two. */
ksv_rule ksv_rule_of(const ksv_settings *settings);
void ksv_check_rule(ksv_scope *scope, const ksv_settings *settings);

ksv_cost ksv_greedy_cost(const ksv_shape *shape, size_t steps, bool refits);
/* Of the rows that may be picked, which are all centres if `has_every_row`. */
ksv_outcome ksv_greedy_outcome(const ksv_pick *next, bool has_every_row, double ridge,
                               double tolerance);
/* Gives the model the function with these coefficients in the Newton basis; those of each output
 * lie `step` apart. */
void ksv_finalise_coefficients(ksv_learner *learner, const ksv_triangle *factor,
                               const double *coefficients, size_t step, double ridge);
const char *ksv_greedy_smoothing(bool refits, double ridge);
