/* The error of predicting each row from the others of its block, and its gradient. Where the noise
 * varies, the likelihood spends the length scales on that, and this does not.
 *
 * With P = D⁻¹ and α = P(y − Tβ), a row's error is rᵢ = αᵢ/Pᵢᵢ. To be on the likelihood's scale,
 * the value is (N/2)·log Σ rᵢ²/noiseᵢ, over all outputs. */
#pragma once

#include "selection/auto/block.h"

/* Infinity if rounding defeats it. */
double ksv_left_out_error(ksv_scope *scope, const ksv_hypothesis *hypothesis, const double *beta,
                          ksv_kernel_gradient *gradient);
