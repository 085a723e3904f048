/* A model's posterior, kept from one question to the next, since its factor takes m³/3 operations.
 * Threads may ask at once, so long as none changes the model meanwhile. */
#pragma once

#include "solvers/posterior.h"

typedef struct {
    ksv_posterior posterior;
    double *signals; /* of each output */
} ksv_kept_posterior;

typedef struct ksv_posterior_cache ksv_posterior_cache;

ksv_posterior_cache *ksv_posterior_cache_new(ksv_scope *scope);
/* It is made afresh if the model's weights, or the count of its learner's steps, have changed. */
const ksv_kept_posterior *ksv_keep_posterior(ksv_scope *scope, ksv_posterior_cache *cache,
                                             const ksv_model *model, double ridge, size_t steps);
