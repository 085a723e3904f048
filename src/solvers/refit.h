/* Least squares over all rows in a growing Newton basis V: minimise Σ weight·(y − Vc)² +
 * ridge·|c|². The basis is orthonormal in the kernel's inner product, so |c|² = αᵀKα. */
#pragma once

#include "solvers/newton.h"
#include "solvers/normal.h"

typedef struct {
    const ksv_newton *newton;
    double ridge;
    ksv_normal *normal;
    double *coefficients; /* laid out as the solver's */
} ksv_refit;

ksv_refit *ksv_refit_new(const ksv_newton *newton, double ridge);
/* Takes in the columns added since the last call, and solves. False if the basis is not finite. */
bool ksv_refit_update(ksv_refit *refit);
void ksv_refit_serialise(ksv_refit *refit, ksv_archive *archive);
