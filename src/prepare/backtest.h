/* Forecasts of many steps by a linear autoregression, from origins in the later half of a series.
 * That half is cut into stretches, and each is forecast by a fit to the values before it. */
#pragma once

#include "prepare/lags.h"

enum { KSV_LEAST_CYCLES = 3 /* of a season */ };

typedef struct {
    ksv_scope *scope;
    const double *y;      /* standardised, with NaN for a gap */
    const double *filled; /* the same, but a gap repeats the season before */
    size_t count, steps;
} ksv_backtest;

/* One spike would rule the squared errors. What is seasonal occurs three times, so values that lie
 * `step` apart are kept near the range from the third least to the third greatest. */
void ksv_clip_spikes(ksv_scope *scope, double *values, size_t count, size_t step);
/* A clipped copy of such values, with mean 0 and a largest size of 1. */
double *ksv_standardised_series(ksv_scope *scope, const double *values, size_t count, size_t step);
ksv_backtest ksv_backtest_new(ksv_scope *scope, const double *y, size_t count, size_t season,
                              size_t steps);
/* The sum, over the stretches and the steps ahead, of the logarithm of the squared error. So near
 * steps and calm stretches count as much as far and wild ones. Infinite if the rows are too few.
 * With `only_repeats` nothing is fitted, and the forecast is the value at the first lag. */
double ksv_backtest_run(const ksv_backtest *self, ksv_lags lags, bool only_repeats);
