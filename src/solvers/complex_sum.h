/* A sum of complex Gaussian kernels κ(z, c) = exp(−Σ(z − c̄)²/(2σ²)), which are holomorphic in z and
 * unbounded. With z = x + iy and c = u + iv, the unbounded factors can be taken out:
 *
 *     κ(z, c) = g(z)·conj(g(c))·exp(−|z − c|²/(2σ²) + i·(u·y − v·x)/σ²)
 *     g(z) = exp((|y|² − i·x·y)/σ²),    so that κ(z, z) = |g(z)|²
 *
 * The model's weights are β = α·conj(g(c)), with their real parts as output 0. */
#pragma once

#include "solvers/model.h"

#include <complex.h>

/* g(z) to the power 1 or −1. */
double complex ksv_complex_gain(const ksv_model *model, const double *z, double power);
/* Adds the terms of centres first, ..., end − 1, without g(z), to out[row][part]. `first` starts a
 * tile. */
void ksv_complex_accumulate(const ksv_model *model, size_t first, size_t end,
                            const ksv_samples *rows, double *out);
/* Multiplies such a sum at z by g(z). */
void ksv_complex_amplify(const ksv_model *model, const double *z, double sum[2]);
/* The model's `answer`. */
void ksv_complex_answer(const ksv_model *model, const ksv_samples *rows, double *out);
