/* The order in which auto takes its rows, and which of them it holds out. */
#ifndef KSV_LINEUP_H
#define KSV_LINEUP_H

#include "estimator/tuning/tuning.h"

/* A series is in time order. Other rows are in a random order that follows from their inputs, so
 * twins, whose inputs are equal, lie side by side. Twins that agree in their target count once. */
typedef struct {
    size_t *rows, count;
    uint64_t *digests; /* equal ones stand for twins; NULL in a series */
    bool merges;       /* twins are never parted; false where they are the table's nature */
} ksv_lineup;

ksv_lineup ksv_lineup_new(ksv_scope *scope, const ksv_tuning *tuning);
/* Holds out about so many last rows for the check, and those before them for judging. `turn` first
 * moves so many times as many rows from the end to the front. */
ksv_syllabus ksv_lineup_divide(ksv_scope *scope, const ksv_tuning *tuning, const ksv_lineup *lineup,
                               size_t checking, size_t turn);

/* Rows to compute the evidence on, with weighted outputs. */
typedef struct {
    ksv_samples rows;
    double *noise; /* each row's share of the ridge */
} ksv_sample;

/* At most `most` from the first `count` of `rows`. With digests, twins become one row with their
 * mean target. */
ksv_sample ksv_sample_new(ksv_scope *scope, const ksv_samples *train, const size_t *rows,
                          size_t count, size_t most, const uint64_t *digests);

#endif
