/* What raker and adaraker share. The model's D features are dealt out among the `widths` in runs.
 * Run p, of Dₚ features, makes the map zₚ = √(D/Dₚ)·ψ of its own kernel.
 *
 * An instance of Raker is f = Σπₚfₚ, with fₚ = θₚᵀzₚ and π = softmax(v). It is held as a vector:
 * each fₚ's weights on its run of ψ, and then v. All zeros is a new one. */
#pragma once

#include "learners/filter.h"

#define KSV_SHEN                                                                                   \
    "Shen, Chen and Giannakis, Random feature-based online multi-kernel learning in environments " \
    "with unknown dynamics, 2019"

typedef struct {
    size_t features, kernels;
    ksv_step step;
    double ridge;
    double *shares; /* room for π */
} ksv_raker;

/* Gives each run of the model's features its length scale. */
ksv_raker ksv_raker_new(ksv_learner *learner);

static inline size_t ksv_raker_length(const ksv_raker *raker) {
    return raker->features + raker->kernels;
}

/* With the loss Lₚ = ½(y − fₚ)² + ½·ridge·|θₚ|²: vₚ −= step·Lₚ and θₚ −= step·∇Lₚ. Returns f as it
 * was before. */
double ksv_raker_step(const ksv_raker *raker, double *instance, const double *psi, double target,
                      double step);
/* Adds share·f to a model's weights. */
void ksv_raker_add(const ksv_raker *raker, const double *instance, double share, double *weights);

void ksv_raker_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape);

extern const ksv_param ksv_raker_ridge_param;
