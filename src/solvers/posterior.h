/* A sum of centres as the mean of a Gaussian process that has seen them, with noise of `ridge`
 * times the signal's variance, over each one's weight. */
#pragma once

#include "numeric/cholesky.h"
#include "solvers/model.h"

typedef struct {
    const ksv_model *model;
    ksv_samples centres;
    double ridge;        /* raised, if rounding demands it */
    ksv_triangle factor; /* of K + ridge·I */
} ksv_posterior;

/* It takes m³/3 operations. */
ksv_posterior ksv_posterior_of(ksv_scope *scope, const ksv_model *model, double ridge);
/* The likeliest deviation of an output's signal: √(αᵀ(K + ridge·I)α / m). */
double ksv_posterior_signal(const ksv_posterior *self, size_t output);
/* P² = 1 − kᵀ(K + ridge·I)⁻¹k at each row. */
void ksv_posterior_powers(ksv_scope *scope, const ksv_posterior *self, const ksv_samples *rows,
                          double *powers);
/* Picks rows in turn: each has the greatest P², given the centres and the earlier picks. Once that
 * is rounding error, the farthest from them all. */
void ksv_posterior_pick(ksv_scope *scope, const ksv_posterior *self, const ksv_samples *rows,
                        size_t count, size_t *picks);
