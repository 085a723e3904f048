/* A filter that learns, from rows in any units,
 *
 *     f(x) = level + Σ slopeₖ·zₖ + √(2/D)·Σ wⱼ·cos(bⱼ + Σ ωₖⱼ·stretchₖ·uₖ).
 *
 * zₖ is the input, standardised by the first rows in which it varied, and uₖ = zₖ/(1 + zₖ²/c²)^⅜
 * damps its far values. A linear filter has D = 0. An extended Kalman filter estimates all the
 * unknowns together, the logarithms of the stretches among them, as if they followed a random walk.
 * With very many inputs, a normalised gradient step takes its place. */
#pragma once

#include "base/random.h"
#include "solvers/recursion.h"

typedef struct {
    double sigma;        /* the first length scale, over the root of the number of inputs */
    double softness;     /* c */
    double damps_slopes; /* 1 if they act on u in place of z, and else 0 */
    double drift;        /* the share of the covariance that returns to the prior's at each row */
    double step;         /* of the gradient, without a covariance */
} ksv_kalman_design;

typedef struct {
    double rows, mean, variance;
} ksv_running_moments;

typedef struct {
    ksv_running_moments moments;
    double precision; /* z = (x − mean)·precision */
    double slope, stretch;
} ksv_kalman_input;

typedef struct {
    ksv_scope *scope; /* owns it all */
    const ksv_loops *loops;
    ksv_kalman_design design;
    size_t input_count, features; /* D, in whole panels */
    ksv_kalman_input *inputs;
    double *frequencies; /* [input][feature]; the phases follow as one more input */
    double *weights, level;
    ksv_running_moments target, error;
    ksv_recursion belief; /* its mean holds the latest change; unused with very many inputs */
    double *room;
} ksv_kalman;

/* Its scope is a child of this one. Each `number` has other random features. */
ksv_kalman ksv_kalman_new(ksv_scope *scope, size_t features, ksv_kalman_design design,
                          size_t inputs, ksv_seed seed, size_t number);
/* The size of its covariance; 0 if it has none. */
size_t ksv_kalman_order(size_t features, size_t inputs);

static inline size_t ksv_kalman_room(const ksv_kalman *self) {
    return 2 * self->features + 2 * self->input_count;
}

double ksv_kalman_predict(const ksv_kalman *self, const double *x, double *room);
/* Adds `factor` times the gradient at x. */
void ksv_kalman_gradient(const ksv_kalman *self, const double *x, double *room, double factor,
                         double *out);
/* After predicting x in its own room, with this error. Returns about the error that is left. */
double ksv_kalman_learn(ksv_kalman *self, const double *x, double target, double error,
                        double weight);
/* Keeps the estimate, but is as unsure of it, and of the size of its errors, as at first. */
void ksv_kalman_restart(ksv_kalman *self);
/* Loads into one with as many features. */
void ksv_kalman_serialise(ksv_kalman *self, ksv_archive *archive);
