/* Fits the centres of a Newton basis V to classes: minimises Σ weight·loss(trend + Vc) + ½·λ·|c|²,
 * where λ = curvature·ridge. The matrix of least squares with that ridge is the preconditioner. */
#pragma once

#include "base/deadline.h"
#include "solvers/least_squares.h"

typedef struct {
    const ksv_newton *newton;
    ksv_least_squares *squares; /* over the same rows */
    ksv_samples centres;
    ksv_samples rows; /* a team may hold them; those of weight 0 do not count */
    double curvature; /* the loss's usual second derivative */
    double ridge;
    size_t most_evaluations;
    ksv_deadline deadline;
} ksv_logistic_refit;

/* From the given coefficients, which are laid out as the solver's. The result does not depend on
 * the team. */
void ksv_refit_logits(const ksv_logistic_refit *refit, double *coefficients);
