/* How well a trained model meets its own rows. */
#ifndef KSV_QUALITY_H
#define KSV_QUALITY_H

#include "estimator/errors.h"
#include "learners/learner.h"

typedef struct {
    size_t rows;
    ksv_errors model, mean; /* the errors of the model, and of predicting the mean */
    double rounding;        /* errors up to this are no fault */
} ksv_quality;

/* Of the values, in the units that are scored. `is_wild` may be NULL. */
double ksv_mean_target(const ksv_encoding *encoding, const ksv_samples *train, const bool *is_wild);
/* The errors on `rows` of predicting the mean of the values in `train`, and 0 for a derivative. */
ksv_errors ksv_errors_of_mean(const ksv_encoding *encoding, const ksv_samples *train,
                              const ksv_samples *rows);
/* From a plain prediction, not from the solver's own residuals, which rounding can flatter. The
 * rows are normalised. */
ksv_quality ksv_quality_of(ksv_scope *scope, const ksv_model *model, const ksv_samples *rows);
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
bool ksv_uses_every_row(ksv_scope *scope, const ksv_model *model, const ksv_samples *rows);

#endif
