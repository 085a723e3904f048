/* Rows of inputs with their targets, and the fixed groups in which rows are processed. */
#pragma once

#include "base/scope.h"
#include "base/split.h"
#include "kernsieve/functional.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#define KSV_MOST_OUTPUTS ((size_t)1000)

/* Vector loops work on whole panels. Sums are formed, and rows are sharded, in whole tiles. */
#define KSV_PANEL ((size_t)32)
#define KSV_TILE ((size_t)256)

/* A team may hold the inputs, each rank those of its shard. All else is whole on every rank.
 * See base/sharding.h. */
typedef struct {
    size_t count, inputs;
    struct ksv_team *team;       /* NULL if `x` is whole */
    size_t first_held;           /* the row at which `x` begins */
    double *x;                   /* row by row */
    double *y;                   /* row by row too */
    ksv_functional *functionals; /* NULL if every row is a value */
    double *trend;   /* as y, the part of a prediction that is not the model's; NULL if that is 0 */
    size_t outputs;  /* of each row; 0 stands for 1 */
    double *weights; /* how many times each row counts; NULL if all count once */
    const double *output_weights; /* that make several outputs comparable; may be NULL */
} ksv_samples;

/* The size of a problem, known before its data are made. */
typedef struct {
    size_t train, test, inputs;
    bool is_classification;
    size_t order;   /* of the highest derivative among the rows */
    size_t outputs; /* 0 stands for 1 */
    bool has_weights, is_series;
} ksv_shape;

/* Each row has its inputs, its target and its place. */
static inline double ksv_rows_bytes(const ksv_shape *shape) {
    return (double)(shape->train + shape->test) *
           (double)((shape->inputs + ksv_max(1, shape->outputs) + 1) * sizeof(double));
}

static inline size_t ksv_padded(size_t count) {
    return ksv_ceil_div(count, KSV_PANEL) * KSV_PANEL;
}

static inline void ksv_fill_nan(double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
}

static inline ksv_samples ksv_samples_of(ksv_scope *scope, size_t count, size_t inputs,
                                         size_t outputs) {
    return (ksv_samples){.count = count,
                         .inputs = inputs,
                         .outputs = outputs,
                         .x = ksv_alloc_huge(scope, count, inputs * sizeof(double)),
                         .y = ksv_alloc(scope, count, outputs * sizeof(double))};
}

static inline ksv_samples ksv_samples_new(ksv_scope *scope, size_t count, size_t inputs) {
    return ksv_samples_of(scope, count, inputs, 1);
}

static inline size_t ksv_outputs(const ksv_samples *samples) {
    return ksv_max(1, samples->outputs);
}

static inline double *ksv_row(const ksv_samples *samples, size_t row) {
    return samples->x + (row - samples->first_held) * samples->inputs;
}

static inline double *ksv_targets(const ksv_samples *samples, size_t row) {
    return samples->y + row * ksv_outputs(samples);
}

static inline double ksv_output_weight(const ksv_samples *samples, size_t output) {
    return samples->output_weights ? samples->output_weights[output] : 1;
}

static inline double ksv_weight_of(const ksv_samples *samples, size_t row) {
    return samples->weights ? samples->weights[row] : 1;
}

/* Of rows that this rank holds. */
static inline ksv_samples ksv_slice(const ksv_samples *samples, size_t first, size_t count) {
    ksv_samples slice = *samples;
    slice.count = count;
    slice.team = NULL;
    slice.first_held = 0;
    slice.x = ksv_row(samples, first);
    slice.y = ksv_targets(samples, first);
    slice.functionals = samples->functionals ? samples->functionals + first : NULL;
    slice.weights = samples->weights ? samples->weights + first : NULL;
    slice.trend = samples->trend ? samples->trend + first * ksv_outputs(samples) : NULL;
    return slice;
}

static inline double ksv_trend_of(const ksv_samples *samples, size_t row, size_t output) {
    return samples->trend ? samples->trend[row * ksv_outputs(samples) + output] : 0;
}

static inline ksv_functional ksv_functional_of(const ksv_samples *samples, size_t row) {
    return samples->functionals ? samples->functionals[row] : KSV_VALUE;
}

/* The same inputs, with a copy of one output and no trend. */
ksv_samples ksv_one_output(ksv_scope *scope, const ksv_samples *from, size_t output);
double ksv_total_weight(const ksv_samples *rows);
/* Σ weight·y², for one output. */
double ksv_target_square(const ksv_samples *rows, size_t output);

/* A split that lists some of the rows, or NULL for all of them as they stand. */
static inline size_t ksv_listed_count(const ksv_samples *rows, const ksv_split *list) {
    return list ? ksv_split_size(list) : rows->count;
}

static inline size_t ksv_listed_row(const ksv_split *list, size_t index) {
    return list ? list->rows[index] : index;
}

/* Welford's running mean and sum of squared deviations, with weights. */
typedef struct {
    double weight, mean, squares;
} ksv_moments;

static inline void ksv_moments_add(ksv_moments *self, double value, double weight) {
    double change = weight * (value - self->mean);
    self->mean += change / (self->weight += weight);
    self->squares += change * (value - self->mean);
}

/* For each of several outputs, 1 over its deviation; 1 for classes. NULL for a single output. */
const double *ksv_output_weights(ksv_scope *scope, const ksv_samples *rows, const ksv_split *list);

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

/* Appends to a list of `count` weights, which stays NULL while they are all 1. Returns the list. */
double *ksv_append_weight(ksv_scope *scope, double *weights, size_t count, double weight);

/* Sets item `index` of a growing list of `count` functionals, which stays NULL while it can. */
static inline void ksv_set_functional(ksv_scope *scope, ksv_functional **list, size_t count,
                                      size_t index, ksv_functional functional) {
    if (!*list && functional == KSV_VALUE)
        return;
    *list = ksv_grow(scope, *list, count, sizeof **list);
    (*list)[index] = functional;
}
