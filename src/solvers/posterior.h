/* A sum of centres as the mean of a Gaussian process that has seen them, with noise of `ridge`
 * times the signal's variance, over each one's weight. */
#pragma once

#include "numeric/cholesky.h"
#include "solvers/model.h"

typedef struct {
    const ksv_model *model;
    ksv_samples centres;
    double ridge;        /* raised, if rounding demands it */
    double diagonal;     /* the centres' largest κ(x, x), or 1, to which rounding is relative */
    ksv_triangle factor; /* of K + ridge·I */
} ksv_posterior;

/* It takes m³/3 operations. */
ksv_posterior ksv_posterior_of(ksv_scope *scope, const ksv_model *model, double ridge);
/* The likeliest deviation of an output's signal: √(αᵀ(K + ridge·I)α / m). */
double ksv_posterior_signal(const ksv_posterior *self, size_t output);
/* P² = κ(x, x) − kᵀ(K + ridge·I)⁻¹k at each row. */
void ksv_posterior_powers(ksv_scope *scope, const ksv_posterior *self, const ksv_samples *rows,
                          double *powers);
/* The same at one row, by a solve that does not repack the factor. */
double ksv_posterior_power(ksv_scope *scope, const ksv_posterior *self, const ksv_samples *row);
/* What learning a row would be worth, where its P² is `power` and was `first_power` before any
 * pick. No pick may raise it, so a row that is too far behind need not be asked again. */
typedef struct ksv_acquisition {
    double (*worth)(const struct ksv_acquisition *self, size_t row, double power,
                    double first_power);
    void (*pick)(struct ksv_acquisition *self, size_t row);
} ksv_acquisition;

/* Picks rows in turn, each the worthiest given the centres and the earlier picks. Without an
 * acquisition that is the greatest P², or once that is rounding error, the farthest from them all.
 */
void ksv_posterior_pick(ksv_scope *scope, const ksv_posterior *self, const ksv_samples *rows,
                        ksv_acquisition *acquisition, size_t count, size_t *picks);
