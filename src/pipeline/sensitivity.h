/* How a model's responses depend on its raw inputs, over a sample of rows. A *response* is an
 * output or the probability of a class. A raw row has a category as the index of its level, and a
 * time in seconds. */
#pragma once

#include "pipeline/pipeline.h"

typedef struct {
    ksv_scope *scope;
    const ksv_pipeline *pipeline;
    ksv_samples sample; /* raw */
    size_t width;       /* the first so many responses */
} ksv_probing;

/* `sample` may be empty; rows are then drawn evenly within the ranges that were learnt. */
ksv_probing ksv_probing_of(ksv_scope *scope, const ksv_pipeline *pipeline, ksv_samples sample,
                           size_t most_responses);
/* [row][response]. `deviations` may be NULL; it needs a regression with error bars. */
double *ksv_responses(const ksv_probing *self, const ksv_samples *raw, double *deviations);

/* Sobol's indices, with each input drawn by itself from the sample. */
typedef struct {
    double *variances;     /* of each response */
    double *first, *total; /* [listed input][response] */
} ksv_sobol;

ksv_sobol ksv_sobol_indices(const ksv_probing *self, const size_t *inputs, size_t count,
                            size_t draws);
/* The partial dependence: the mean responses of some rows whose input is set to each of these
 * values, as [value][response]. */
double *ksv_partial_dependence(const ksv_probing *self, size_t input, const double *values,
                               size_t count);
