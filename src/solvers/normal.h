/* The accumulator of normal equations (AᵀA + ridge·I)c = Aᵀy, for a matrix A whose rows are
 * sharded.
 *
 * Each tile's part of a sum is rounded to a 64-bit fixed-point number, scaled by a bound on the two
 * columns' norms. Integers add exactly, so the result depends on neither the ranks nor the threads.
 */
#pragma once

#include "base/checkpoint.h"
#include "numeric/cholesky.h"

#include <pthread.h>

enum { KSV_NORMAL_LOCKS = 16 };

typedef struct {
    ksv_team *team;
    size_t most, outputs; /* columns of A, and of y */
    double *scales;       /* of each column of A, and then of y */
    double *moments;      /* Aᵀy, as [output][most] */
    ksv_triangle factor;  /* of the leading columns that have been taken in */
    pthread_mutex_t locks[KSV_NORMAL_LOCKS];
} ksv_normal;

/* This rank's sums for the columns from `first` to before `end`. sums[k·step + i] is column k times
 * column first + i, up to the diagonal. After `end` values of k come the outputs. */
typedef struct {
    size_t first, end, step, size;
    int64_t *sums;
} ksv_normal_block;

/* With bounds on the squared norm of every column, and of each output. */
ksv_normal *ksv_normal_new(ksv_scope *scope, ksv_team *team, size_t most, double column_square,
                           size_t outputs, const double *target_squares);
/* A closer bound for one column, before any of its sums. */
void ksv_normal_bound(ksv_normal *self, size_t column, double square);

ksv_normal_block ksv_normal_block_new(const ksv_normal *self, size_t first, size_t end,
                                      size_t step);
/* Multiplies each row of a tile of A by the root of its weight, and returns the targets times the
 * same. */
double *ksv_weigh_tile(ksv_scope *scope, const ksv_samples *rows, double *tile, size_t columns,
                       size_t row_step, size_t column_step);
/* Adds one tile's products, which are laid out as the sums. Threads may share the block. */
void ksv_normal_add(ksv_normal *self, const ksv_normal_block *block, const double *products);
/* Totals the sums over the team, in place, and extends the factor, which must end at `first`. */
void ksv_normal_extend(ksv_normal *self, const ksv_normal_block *block, double ridge);
/* Laid out as the moments. */
void ksv_normal_solve(const ksv_normal *self, double *coefficients);
