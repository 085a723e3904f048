/* The marginal likelihood of a hypothesis, and its gradient.
 *
 * f is a Gaussian process in each block, independent of the others. One β serves all blocks; its
 * prior is normal, or flat where its precision is 0. With C the covariance of y, and N the rows
 * less the flat terms, profiling out the signal's variance leaves this to minimise:
 *
 *     (N/2)·log(yᵀC⁻¹y) + ½·log|C|
 *
 * Its derivative by C is ½W, where W = C⁻¹ − N·ααᵀ/(yᵀC⁻¹y) and α = C⁻¹y. Several outputs share C
 * and that variance, so yᵀC⁻¹y is the sum of theirs. They count as one against the priors. */
#pragma once

#include "selection/auto/block.h"

typedef struct ksv_evidence ksv_evidence;

/* The hypothesis must outlive it. Its rows, kernel and ridge may change. */
ksv_evidence *ksv_evidence_new(ksv_scope *scope, const ksv_hypothesis *hypothesis);
/* Infinity if rounding defeats it. `gradient` may be NULL. */
double ksv_evidence_of(ksv_evidence *self, const ksv_trend *trend, ksv_kernel_gradient *gradient);
