/* Rows by their numbers, in three parts. selection/splits.h makes these. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The training rows come first. The validation rows may have a say in the hyperparameters, and the
 * test rows have none. */
typedef struct {
    const size_t *rows;
    size_t training, validation, test;
    /* For each of the table's rows. Those with one digest other than 0 lie side by side, in one
     * part. May be NULL. */
    const uint64_t *digests;
} ksv_split;

/* Each output of the validation and then the test rows, from a model that had not learnt them. */
typedef struct {
    double *values;
    /* Only for intervals, and in the terms of any target warp. An error's expected size is its
     * spread times its output's signal. */
    double *errors, *spreads, *signals;
} ksv_held;

static inline size_t ksv_split_size(const ksv_split *split) {
    return split->training + split->validation + split->test;
}

/* The end of the run of `rows` that share a digest with rows[first]. */
static inline size_t ksv_group_end(const uint64_t *digests, const size_t *rows, size_t first,
                                   size_t count) {
    size_t end = first + 1;
    while (digests && digests[rows[first]] && end < count &&
           digests[rows[first]] == digests[rows[end]])
        end++;
    return end;
}
