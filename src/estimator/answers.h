/* What a model says of rows beyond its predictions. Each fills an array for the rows that it is
 * given. */
#ifndef KSV_ANSWERS_H
#define KSV_ANSWERS_H

#include "estimator/estimator.h"

/* The same rows at each stage. */
typedef struct {
    ksv_samples encoded, scaled, prepared;
    const double *sums;   /* of the model, before its link */
    const double *values; /* in the data's units */
} ksv_asked;

/* The `ridge` of a learner whose model is a Gaussian process's mean; else 0. */
double ksv_noise_ridge(const ksv_learner *learner);
/* Fills those of the deviations, lows and highs that are wanted. */
void ksv_error_bars_of(ksv_scope *scope, const ksv_estimator *estimator, const ksv_asked *rows,
                       const ksv_answers *wanted);
void ksv_gradients_of(ksv_scope *scope, const ksv_estimator *estimator, const ksv_asked *rows,
                      double *gradients);

#endif
