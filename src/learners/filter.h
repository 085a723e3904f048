/* What the kernel adaptive filters share: a dictionary by coherence, several widths, and small
 * systems on some of the centres. */
#pragma once

#include "learners/learner.h"
#include "learners/step.h"
#include "numeric/cholesky.h"

/* sign(e)·max(|e| − width, 0) */
static inline double ksv_cut(double error, double width) {
    return copysign(fmax(fabs(error) - width, 0), error);
}

/* Makes the sample a centre, with a term of weight 0 for each of the model's widths. */
void ksv_admit(ksv_learner *learner, const ksv_samples *sample);
/* Admits it unless a kernel value is above `coherence`. Returns its column, as it then is. */
double *ksv_admit_if_novel(ksv_learner *learner, const ksv_samples *sample, double coherence);

typedef struct {
    ksv_step step;
    double coherence, ridge;
} ksv_knlms;

/* For a state that begins with a ksv_knlms. */
void ksv_knlms_start(ksv_learner *learner);
double ksv_knlms_step(ksv_learner *learner, const ksv_samples *sample);

/* The parameter radius, with its default. */
double ksv_radius_of(const ksv_learner *learner);
/* The sample's column. `nearest` is the count of centres if none is within the radius. */
const double *ksv_column_and_nearest(ksv_model *model, const ksv_samples *sample, double radius,
                                     size_t *nearest);

/* Gives the model the learner's `widths`: all of them at each centre, or one. */
void ksv_take_widths(ksv_learner *learner, bool shares_centres);

/* The places of the `most` greatest values, from the greatest; ties go to the earliest. Returns
 * their count. */
size_t ksv_pick_greatest(const double *values, size_t count, size_t most, size_t *picks);
/* x ← A⁻¹x, where the caller has written A's lower triangle. False if A is not positive definite.
 */
bool ksv_solve_in_place(ksv_triangle *matrix, size_t size, double *x);

/* For `cost`, where the data decide the size and a step is linear in it. */
ksv_cost ksv_dictionary_cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps);
/* For `forgets`. */
bool ksv_always_forgets(const ksv_settings *settings);

extern const ksv_param ksv_small_step_param, ksv_coherence_param, ksv_divisor_ridge_param,
    ksv_radius_param, ksv_budget_param, ksv_window_param, ksv_widths_param, ksv_neighbours_param,
    ksv_dead_zone_param;
