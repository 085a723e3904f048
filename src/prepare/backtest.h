/* Forecasts of many steps by a linear autoregression, from origins in the later half of a series.
 * That half is cut into stretches, and each is forecast by a fit to the values before it. */
#pragma once

#include "prepare/lags.h"

enum { KSV_STRETCHES = 8 };

typedef struct {
    ksv_scope *scope;
    const double *y;      /* standardised, with NaN for a gap */
    const double *filled; /* the same, but a gap repeats the season before */
    size_t count, steps;
} ksv_backtest;

/* Sums, over the steps ahead, of the logarithm of the squared error. So near steps and calm
 * stretches count as much as far and wild ones. */
typedef struct {
    double total, stretches[KSV_STRETCHES]; /* the total is infinite if the rows are too few */
} ksv_backtest_errors;

/* A copy of values that lie `step` apart, with mean 0 and a largest size of 1. */
double *ksv_standardised_series(ksv_scope *scope, const double *values, size_t count, size_t step);
ksv_backtest ksv_backtest_new(ksv_scope *scope, const double *y, size_t count, size_t season,
                              size_t steps);
/* With `only_repeats` nothing is fitted, and the forecast is the value at the first lag. */
ksv_backtest_errors ksv_backtest_run(const ksv_backtest *self, ksv_lags lags, bool only_repeats);
/* Of the fresh over the old, in standard errors, paired by stretch. */
double ksv_backtest_gain(const ksv_backtest_errors *fresh, const ksv_backtest_errors *old);
