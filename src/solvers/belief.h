/* A Gaussian belief about a vector v, conditioned on one noisy value of zᵀv at a time: recursive
 * least squares, in O(m²) a step. */
#pragma once

#include "solvers/state.h"

typedef struct {
    ksv_triangle covariance;
    double *mean;
    double *gain; /* the covariance times the latest z */
} ksv_belief;

/* Of no components. */
ksv_belief ksv_belief_new(ksv_scope *scope);
/* The variance of zᵀv. Leaves its covariance with v in `gain`. */
double ksv_belief_variance(ksv_belief *belief, const double *z);
/* Conditions on the latest z. `error` is the value seen less the mean's, and `variance` includes
 * the noise. */
void ksv_belief_condition(ksv_belief *belief, double error, double variance);
/* Adds a component whose covariance with the others is in `gain`. `gain` gains its variance. */
void ksv_belief_extend(ksv_belief *belief, double mean, double variance);
void ksv_belief_marginalise(ksv_belief *belief, size_t index);
/* Moves towards the prior, so the covariance cannot wind up. */
void ksv_belief_forget(ksv_belief *belief, double kept, const ksv_triangle *prior);

void ksv_belief_serialise(ksv_belief *belief, ksv_archive *archive, size_t size);
