/* Which rows every selector holds out. */
#pragma once

#include "base/random.h"
#include "base/samples.h"
#include "base/split.h"

enum { KSV_FOLDS = 5 };

/* Tests every fifth row from `fold`. In time order, it tests the fifth that has `fold` others after
 * it, and trains on the rows before. */
ksv_split ksv_fold_split(ksv_scope *scope, size_t rows, size_t fold, bool is_in_time_order);

/* A random order that follows from the rows' inputs, so that duplicates, whose inputs are equal,
 * lie side by side. Duplicates that agree in their target count once. A series stays in time order.
 */
typedef struct {
    /* These are given. */
    const ksv_samples *train;
    const bool *is_outlier; /* the rows to leave out; may be NULL */
    const size_t *groups;   /* of the inputs */
    ksv_seed seed;
    bool is_series, interpolates;
    /* These are found. */
    size_t *rows, count;
    uint64_t *digests; /* equal ones stand for duplicates; NULL in a series */
    bool merges;       /* duplicates are never parted; false where they are the table's nature */
} ksv_grouped_shuffle;

void ksv_shuffle_groups(ksv_scope *scope, ksv_grouped_shuffle *self);
/* Tests about so many last rows, and validates on those before them. `turn` first moves so many
 * times as many rows from the end to the front. */
ksv_split ksv_hold_out(ksv_scope *scope, const ksv_grouped_shuffle *self, size_t test, size_t turn);

/* Rows to compute the evidence on, with weighted outputs. */
typedef struct {
    ksv_samples rows;
    double *noise; /* each row's share of the ridge */
} ksv_sample;

/* At most `most` from the first `count` of `rows`. With digests, duplicates become one row with
 * their mean target. */
ksv_sample ksv_sample_new(ksv_scope *scope, const ksv_samples *train, const size_t *rows,
                          size_t count, size_t most, const uint64_t *digests);
