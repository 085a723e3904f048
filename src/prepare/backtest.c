#include "prepare/backtest.h"

#include "numeric/elementary.h"
#include "numeric/select.h"

enum { STRETCHES = 8, ORIGINS = 8 /* in a stretch */, ROWS_FOR_A_WEIGHT = 2 };

#define RIDGE 1e-12       /* for each row; it only keeps the equations regular */
#define LEAST_ERROR 1e-12 /* squared; below it forecasts differ by rounding */

void ksv_clip_spikes(ksv_scope *scope, double *values, size_t count, size_t step) {
    double *known = ksv_alloc(scope, count, sizeof *known);
    size_t size = 0;
    for (size_t t = 0; t < count; t++)
        if (!isnan(values[t * step]))
            known[size++] = values[t * step];
    if (size <= 2 * (size_t)KSV_LEAST_CYCLES)
        return;
    double low = ksv_select(known, size, KSV_LEAST_CYCLES - 1),
           high = ksv_select(known, size, size - KSV_LEAST_CYCLES), margin = 2 * (high - low);
    for (size_t at = 0; at < count * step; at += step)
        if (!isnan(values[at]))
            values[at] = fmax(low - margin, fmin(values[at], high + margin));
}

double *ksv_standardised_series(ksv_scope *scope, const double *values, size_t count, size_t step) {
    double *y = ksv_alloc(scope, count, sizeof *y), mean = 0, known = 0, largest = 0;
    for (size_t t = 0; t < count; t++)
        y[t] = values[t * step];
    ksv_clip_spikes(scope, y, count, 1);
    for (size_t t = 0; t < count; t++)
        if (!isnan(y[t]))
            mean += (y[t] - mean) / ++known;
    for (size_t t = 0; t < count; t++)
        largest = fmax(largest, fabs(y[t] - mean));
    for (size_t t = 0; t < count; t++)
        y[t] = (y[t] - mean) / (largest > 0 ? largest : 1);
    return y;
}

ksv_backtest ksv_backtest_new(ksv_scope *scope, const double *y, size_t count, size_t season,
                              size_t steps) {
    double *filled = ksv_alloc(scope, count, sizeof *filled);
    for (size_t t = 0; t < count; t++)
        filled[t] = !isnan(y[t]) ? y[t] : t >= season ? filled[t - season] : 0;
    return (ksv_backtest){scope, y, filled, count, steps};
}

/* The normal equations. A row is 1, the inputs and then the target, and `sums` is the upper
 * triangle of the rows' outer products. */
typedef struct {
    size_t width, next; /* the next target */
    double *sums, *row;
} equations;

/* As in the fit itself, a row with a gap is left out. */
static void learn_until(equations *self, const double *y, ksv_lags lags, size_t end) {
    size_t width = self->width;
    double *restrict sums = self->sums, *restrict row = self->row;
    for (; self->next < end; self->next++) {
        row[0] = 1;
        bool has_gap = isnan(row[width - 1] = y[self->next]);
        for (size_t k = 0; k < lags.count; k++)
            has_gap |= isnan(row[k + 1] = y[self->next - lags.steps[k]]) != 0;
        for (size_t i = 0; i < width && !has_gap; i++)
            for (size_t j = i; j < width; j++)
                sums[i * width + j] += row[i] * row[j];
    }
}

/* By elimination in plain loops, because BLAS's bits vary and the lags enter run keys. */
static void solve(ksv_scope *scope, const equations *self, double *weights) {
    size_t width = self->width, size = width - 1;
    double *a = ksv_duplicate(scope, self->sums, width * width, sizeof *a);
    for (size_t k = 0; k < size; k++) {
        a[k * width + k] += RIDGE * *self->sums;
        for (size_t i = k + 1; i < size; i++)
            for (size_t j = i; j < width; j++)
                a[i * width + j] -= a[k * width + i] / a[k * width + k] * a[k * width + j];
    }
    for (size_t k = size; k-- > 0;) {
        weights[k] = a[k * width + size];
        for (size_t j = k + 1; j < size; j++)
            weights[k] -= a[k * width + j] * weights[j];
        weights[k] /= a[k * width + k];
    }
}

/* Adds to the squared error of each step. */
static void forecast(const ksv_backtest *self, ksv_lags lags, const double *weights, size_t origin,
                     double *forecasts, double *squares) {
    for (size_t h = 0; h < self->steps; h++) {
        forecasts[h] = weights[0];
        for (size_t k = 0; k < lags.count; k++)
            forecasts[h] +=
                weights[k + 1] * (lags.steps[k] <= h ? forecasts[h - lags.steps[k]]
                                                     : self->filled[origin + h - lags.steps[k]]);
        double error = forecasts[h] - self->y[origin + h];
        squares[h] += isnan(self->y[origin + h]) ? 0 : error * error;
    }
}

static size_t origin_at(const ksv_backtest *self, size_t index) {
    size_t first = self->count / 2;
    return first + index * (self->count - self->steps - first) / (STRETCHES * ORIGINS - 1);
}

double ksv_backtest_run(const ksv_backtest *self, ksv_lags lags, bool only_repeats) {
    ksv_scope *scope = ksv_scope_child(self->scope);
    size_t width = lags.count + 2, span = lags.steps[lags.count - 1];
    equations fit = {width, span, ksv_alloc(scope, width * width, sizeof(double)),
                     ksv_alloc(scope, width, sizeof(double))};
    double *weights = ksv_alloc(scope, width, sizeof *weights),
           *forecasts = ksv_alloc(scope, self->steps, sizeof *forecasts),
           *squares = ksv_alloc(scope, self->steps, sizeof *squares);
    weights[1] = 1;
    learn_until(&fit, self->y, lags, origin_at(self, 0));
    bool has_rows = *fit.sums >= (double)(ROWS_FOR_A_WEIGHT * (width - 1));
    double total = has_rows ? 0 : INFINITY;
    for (size_t i = 0; i < STRETCHES && has_rows; i++) {
        learn_until(&fit, self->y, lags, origin_at(self, i * ORIGINS));
        if (!only_repeats)
            solve(scope, &fit, weights);
        for (size_t j = i * ORIGINS; j < (i + 1) * ORIGINS; j++)
            forecast(self, lags, weights, origin_at(self, j), forecasts, squares);
        for (size_t h = 0; h < self->steps; squares[h++] = 0)
            total += ksv_log(squares[h] + LEAST_ERROR);
    }
    ksv_scope_free(scope);
    return total;
}
