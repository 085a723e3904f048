/* How well a trained model meets its own rows. */
#pragma once

#include "pipeline/pipeline.h"
#include "training/errors.h"

typedef struct {
    ksv_errors model, mean; /* the errors of the model, and of predicting the mean */
    double *noise;          /* each output's root mean square residual */
    double rounding;        /* errors up to this are no fault */
} ksv_quality;

/* For each output, the prepared value that stands for the mean of its values in the table's units.
 */
const double *ksv_mean_targets(ksv_scope *scope, const ksv_scaling *scaling,
                               const ksv_samples *train, const ksv_split *list);
/* The errors on `rows` of predicting those means, and 0 for a derivative. `by_output` may be NULL.
 */
ksv_errors ksv_errors_of_mean(ksv_scope *scope, const ksv_scaling *scaling,
                              const ksv_samples *train, const ksv_samples *rows,
                              ksv_errors *by_output);
/* From a plain prediction, not from the solver's own residuals, which rounding can flatter. The
 * rows are normalised. */
ksv_quality ksv_quality_of(ksv_scope *scope, const ksv_pipeline *pipeline, const ksv_samples *rows);
/* Fails if the model fits worse than the mean. A classifier must also misclassify more rows. */
void ksv_require_use(ksv_scope *scope, const ksv_learner *learner, const ksv_quality *quality,
                     bool is_classification);

/* What limits a learner's steps. */
typedef enum { KSV_OWN_STEPS, KSV_MEMORY } ksv_step_limit;

bool ksv_meets_epsilon(const ksv_learner *learner, const ksv_quality *quality);
/* Why the model misses the learner's epsilon on its own rows, in words; NULL if it does not. */
const char *ksv_explain_miss(ksv_scope *scope, const ksv_learner *learner, const ksv_samples *rows,
                             const ksv_quality *quality, ksv_step_limit limit);
/* Whether the model has a centre at every distinct row. */
bool ksv_uses_every_row(ksv_scope *scope, const ksv_learner *learner, const ksv_samples *rows);
