/* What the filters of complex signals share. A complex number is two neighbouring columns, its real
 * part first. So the inputs come in pairs, and the two outputs are one complex target. */
#pragma once

#include "learners/learner.h"
#include "learners/step.h"

#define KSV_BOUBOULIS                                                                              \
    "Bouboulis and Theodoridis, Extension of Wirtinger's calculus to reproducing kernel Hilbert "  \
    "spaces and the complex kernel LMS, 2011"

void ksv_complex_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape);
void ksv_complex_start(ksv_learner *learner);

/* Makes every row a centre of weight 0. Returns the count of centres before. */
size_t ksv_complex_admit(ksv_learner *learner, const ksv_samples *block);
/* Counts a step, and sets change = μ·e, given what was predicted for that row. */
void ksv_complex_step(ksv_learner *learner, const ksv_samples *block, size_t row,
                      const double value[2], double change[2]);
/* Where every row becomes a centre. */
ksv_cost ksv_complex_cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps);

/* The rest of a type table, but for `start`, `learn` and `cost`. */
#define KSV_COMPLEX_FILTER                                                                         \
    .pace = KSV_STREAM, .takes_weights = true, .shares_centres = true, .is_complex = true,         \
    .state_size = sizeof(ksv_step), .check = ksv_complex_check
