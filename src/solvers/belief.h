/* A Gaussian belief about a vector v, conditioned on one noisy value of zᵀv at a time: recursive
 * least squares, in O(m²) a step. With the prior covariance K, its covariance is held as
 *
 *     S = kept·(S₀ − Σ gⱼ·gⱼᵀ) + (1 − kept)·K.
 *
 * The latest gains g and the forgetting are folded into S₀ only now and then, so a step reads one
 * triangle and writes none. In S₀, K and g each component has a slot. When it leaves, the last slot
 * takes its place, and nothing else moves. */
#pragma once

#include "solvers/state.h"

typedef struct {
    ksv_triangle base, prior; /* S₀ and K */
    double kept, *gains;      /* [slot][j] */
    size_t pending, *slots;
    double *mean;
    double *gain, *work; /* by slot: S times the latest z; and room */
} ksv_belief;

/* Of no components. */
ksv_belief ksv_belief_new(ksv_scope *scope);
/* The variance of zᵀv, given k = Kz. */
double ksv_belief_variance(ksv_belief *belief, const double *z, const double *k);
/* Conditions on the latest z. `error` is the value seen less the mean's, and `variance` includes
 * the noise. */
void ksv_belief_condition(ksv_belief *belief, double error, double variance);
/* Adds a component that has the covariances of zᵀv with the others, and takes its place as the
 * value to be seen. `k` is its row of K, with the diagonal. */
void ksv_belief_extend(ksv_belief *belief, double mean, double variance, const double *k);
void ksv_belief_marginalise(ksv_belief *belief, size_t index);
/* Moves towards the prior, so the covariance cannot wind up. */
void ksv_belief_forget(ksv_belief *belief, double kept);

void ksv_belief_serialise(ksv_belief *belief, ksv_archive *archive, size_t size);
