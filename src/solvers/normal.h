/* Normal equations (AᵀA + ridge·I)c = Aᵀy for a matrix A whose rows are sharded.
 *
 * Each tile's part of a sum is rounded to a 64-bit fixed-point number, scaled by a bound on the two
 * columns' norms. Integers add exactly, so the bits do not depend on the team. */
#ifndef KSV_NORMAL_H
#define KSV_NORMAL_H

#include "base/team.h"
#include "numeric/cholesky.h"

/* A power of two that takes a norm of √square_bound to at most 2³¹. */
double ksv_fixed_scale(double square_bound);
/* The scale for the whole of `y`. */
double ksv_fixed_scale_of(const double *y, size_t count);

/* sums[i] += parts[i]·scales[i]·scale, as integers. */
void ksv_fixed_add(int64_t *sums, const double *parts, const double *scales, double scale,
                   size_t count);

/* Extends `factor` by `count` rows of AᵀA + ridge·I. Entry (i, k) of the new rows is
 * sums[k·step + i], and `scales` covers all columns. */
void ksv_normal_extend(ksv_triangle *factor, size_t count, const int64_t *sums, size_t step,
                       const double *scales, double ridge);

/* For each output, whose moments and coefficients lie `step` apart. */
void ksv_solve_outputs(const ksv_triangle *factor, const double *moments, double *coefficients,
                       size_t outputs, size_t step);

#endif
