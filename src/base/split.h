/* Rows by their numbers, in three parts. selection/splits.h makes these. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The training rows come first. The validation rows may have a say in the hyperparameters, and the
 * test rows have none. */
typedef struct {
    const size_t *rows;
    size_t training, validation, test;
    /* If rows with equal inputs lie side by side, in one part: the digest of each of the table's.
     */
    const uint64_t *digests;
} ksv_split;

/* Each output of the validation and then the test rows, from a model that had not learnt them. */
typedef struct {
    double *values;
    /* Only for intervals. A score is the size of an error, before any target warp, over the power
     * function. A signal is what the final model expects of one output's scores. */
    double *scores, *signals;
} ksv_held;

static inline size_t ksv_split_size(const ksv_split *split) {
    return split->training + split->validation + split->test;
}
