/* Rows of inputs with their targets, and the fixed groups in which rows are processed. */
#ifndef KSV_SAMPLES_H
#define KSV_SAMPLES_H

#include "base/scope.h"
#include "kernsieve/functional.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* Vector loops work on whole panels. Sums are formed, and rows are sharded, in whole tiles. */
#define KSV_PANEL ((size_t)32)
#define KSV_TILE ((size_t)256)

typedef struct {
    size_t count, inputs;
    double *x; /* row by row */
    double *y;
    ksv_functional *functionals; /* NULL if every row is a value */
    double *trend; /* each row's part of a prediction that is not the model's; NULL if that is 0 */
} ksv_samples;

/* The size of a problem, known before its data are made. */
typedef struct {
    size_t train, test, inputs;
    bool is_classification;
    size_t order; /* of the highest derivative among the rows */
} ksv_shape;

/* Each row has its inputs, its target and its place. */
static inline double ksv_rows_bytes(const ksv_shape *shape) {
    return (double)(shape->train + shape->test) * (double)((shape->inputs + 2) * sizeof(double));
}

static inline size_t ksv_padded(size_t count) {
    return ksv_ceil_div(count, KSV_PANEL) * KSV_PANEL;
}

static inline void ksv_fill_nan(double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
}

static inline ksv_samples ksv_samples_new(ksv_scope *scope, size_t count, size_t inputs) {
    return (ksv_samples){.count = count,
                         .inputs = inputs,
                         .x = ksv_alloc(scope, count, inputs * sizeof(double)),
                         .y = ksv_alloc(scope, count, sizeof(double))};
}

static inline double *ksv_row(const ksv_samples *samples, size_t row) {
    return samples->x + row * samples->inputs;
}

static inline ksv_samples ksv_slice(const ksv_samples *samples, size_t first, size_t count) {
    return (ksv_samples){.count = count,
                         .inputs = samples->inputs,
                         .x = ksv_row(samples, first),
                         .y = samples->y + first,
                         .functionals = samples->functionals ? samples->functionals + first : NULL,
                         .trend = samples->trend ? samples->trend + first : NULL};
}

static inline double ksv_trend_of(const ksv_samples *samples, size_t row) {
    return samples->trend ? samples->trend[row] : 0;
}

static inline ksv_functional ksv_functional_of(const ksv_samples *samples, size_t row) {
    return samples->functionals ? samples->functionals[row] : KSV_VALUE;
}

/* A copy of the rows with these numbers. */
ksv_samples ksv_pick_rows(ksv_scope *scope, const ksv_samples *from, const size_t *rows,
                          size_t count);

static inline bool ksv_is_functional(ksv_functional functional, size_t inputs) {
    return functional >= KSV_LAPLACIAN && functional <= (ksv_functional)inputs;
}

static inline size_t ksv_functional_order(ksv_functional functional) {
    return functional == KSV_LAPLACIAN ? 2 : functional != KSV_VALUE;
}

static inline size_t ksv_highest_order(const ksv_samples *samples) {
    size_t order = 0;
    for (size_t i = 0; samples->functionals && i < samples->count; i++)
        order = ksv_max(order, ksv_functional_order(samples->functionals[i]));
    return order;
}

/* Sets item `index` of a growing list of `count` functionals, which stays NULL while it can. */
static inline void ksv_set_functional(ksv_scope *scope, ksv_functional **list, size_t count,
                                      size_t index, ksv_functional functional) {
    if (!*list && functional == KSV_VALUE)
        return;
    *list = ksv_grow(scope, *list, count, sizeof **list);
    (*list)[index] = functional;
}

#endif
