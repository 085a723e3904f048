/* Rows of inputs with their targets, and the fixed groups in which rows are processed. */
#ifndef KSV_SAMPLES_H
#define KSV_SAMPLES_H

#include "base/scope.h"

#include <stdbool.h>
#include <string.h>

/* Vector loops work on whole panels. Sums are formed, and rows are sharded, in whole tiles. */
#define KSV_PANEL ((size_t)32)
#define KSV_TILE ((size_t)256)

typedef struct {
    size_t count, inputs;
    double *x; /* row by row */
    double *y;
} ksv_samples;

/* The size of a problem, known before its data are made. */
typedef struct {
    size_t train, test, inputs;
    bool is_classification;
} ksv_shape;

static inline size_t ksv_padded(size_t count) {
    return ksv_ceil_div(count, KSV_PANEL) * KSV_PANEL;
}

static inline ksv_samples ksv_samples_new(ksv_scope *scope, size_t count, size_t inputs) {
    return (ksv_samples){count, inputs, ksv_alloc(scope, count, inputs * sizeof(double)),
                         ksv_alloc(scope, count, sizeof(double))};
}

static inline double *ksv_row(const ksv_samples *samples, size_t row) {
    return samples->x + row * samples->inputs;
}

static inline ksv_samples ksv_slice(const ksv_samples *samples, size_t first, size_t count) {
    return (ksv_samples){count, samples->inputs, ksv_row(samples, first), samples->y + first};
}

#endif
