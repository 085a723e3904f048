/* Which rows every selector holds out. */
#pragma once

#include "prepare/structure.h"

enum { KSV_FOLDS = 5 };

/* Tests every fifth row from `fold`. In time order, it tests the fifth that has `fold` others after
 * it, and trains on the rows before. */
ksv_split ksv_fold_split(ksv_scope *scope, size_t rows, size_t fold, bool is_in_time_order);

/* A random order that follows from the rows' values alone, so neither their order in the table nor
 * the way in which repeats are written changes it. Rows with equal inputs lie side by side, and
 * each class is spread evenly. A series stays in time order. */
typedef struct {
    /* These are given. */
    const ksv_schema *schema; /* may be NULL */
    ksv_seed seed;
    bool is_series, interpolates;
    /* These are found. */
    size_t *rows, count;
    uint64_t *digests; /* as in a split; NULL in a series */
    double *weights;   /* of each place that a row has in the order; NULL if all are 1 */
    size_t distinct;   /* rows, with copies counted as one */
    size_t points;     /* the runs of rows that are held out together */
} ksv_grouped_shuffle;

/* Copies of a row become one row, with their total weight. `train` is not yet scaled. */
void ksv_shuffle_groups(ksv_scope *scope, ksv_grouped_shuffle *self, const ksv_samples *train);
size_t ksv_count_points(const ksv_grouped_shuffle *self);
/* Lowers those that are far above nearly all others, so that a few cannot decide a summary of the
 * weights. Reorders them, and returns their total. */
double ksv_cap_weights(double *weights, size_t count);
/* Moves some of the flagged rows to the front, where they are never held out. */
void ksv_put_first(ksv_scope *scope, ksv_grouped_shuffle *self, const bool *flags, size_t most);

static inline ksv_split ksv_all_rows(const ksv_grouped_shuffle *self) {
    return (ksv_split){.rows = self->rows, .training = self->count, .digests = self->digests};
}

/* Tests about so many last rows, and may validate on those before them. `turn` first moves so many
 * times as many rows from the end to the front. */
ksv_split ksv_hold_out(ksv_scope *scope, const ksv_grouped_shuffle *self, size_t test, size_t turn,
                       bool validates);

/* Rows to compute the evidence on, with weighted outputs. */
typedef struct {
    ksv_samples rows;
    double *noise; /* each row's share of the ridge: 1 over its weight */
} ksv_sample;

/* At most `most` from the first `count` of `rows`. With digests, rows with equal inputs become one,
 * with their mean target. */
ksv_sample ksv_sample_new(ksv_scope *scope, const ksv_samples *train, const size_t *rows,
                          size_t count, size_t most, const uint64_t *digests);
