/* A block of neighbouring rows, with its matrix D = K + ridge·noise. Criteria that treat blocks as
 * independent take work linear in the rows, and a team shares it. */
#pragma once

#include "base/team.h"
#include "kernels/kernel.h"
#include "numeric/cholesky.h"

/* What a criterion judges: y = Tβ + f + noise, with f from the kernel. */
typedef struct {
    ksv_team *team;
    size_t blocks;
    ksv_samples terms;        /* T and y, block by block */
    const double *noise;      /* each row's share of the ridge */
    ksv_samples rows;         /* the kernel's inputs */
    const ksv_kernel *kernel; /* NULL if f is 0; the ridge is then 1 */
    double ridge;
} ksv_hypothesis;

/* Arrays with an item for each term; beta has those for each output in turn. */
typedef struct {
    double *precisions;              /* given */
    double *beta, *by_log_variances; /* found */
    double *errors; /* unless NULL, gets each row's leave-one-out errors, αᵢ/C⁻¹ᵢᵢ; not with a
                       gradient */
} ksv_trend;

/* Of a criterion. The caller provides the array, which is laid out as the rows. */
typedef struct {
    double *by_inputs, by_ridge;
} ksv_kernel_gradient;

typedef struct {
    size_t first, count;
    ksv_triangle matrix, slopes;
    double slope_factor;
} ksv_block;

/* The last block ends where a further one would start. */
static inline size_t ksv_block_start(size_t block, size_t blocks, size_t rows) {
    return block * rows / blocks;
}

/* An order of the rows in which each block holds neighbours. */
size_t *ksv_order_in_blocks(ksv_scope *scope, const ksv_samples *rows, size_t blocks);

/* The number of this rank's block `own`. */
static inline size_t ksv_own_block(const ksv_hypothesis *hypothesis, size_t own) {
    return hypothesis->team->rank + own * hypothesis->team->size;
}

static inline size_t ksv_own_blocks(const ksv_hypothesis *hypothesis) {
    const ksv_team *team = hypothesis->team;
    return (hypothesis->blocks + team->size - 1 - team->rank) / team->size;
}

/* The task's items are this rank's blocks. */
void ksv_for_own_blocks(ksv_scope *scope, const ksv_hypothesis *hypothesis, ksv_task *task,
                        void *context);

ksv_block ksv_block_new(ksv_scope *scope);
/* With room for its matrices. */
void ksv_block_place(ksv_block *block, const ksv_hypothesis *hypothesis, size_t index);
/* Leaves the factor of D in the matrix. False if rounding defeats it. */
bool ksv_block_factor(ksv_scope *scope, ksv_block *block, const ksv_hypothesis *hypothesis);
/* From twice a criterion's derivative by D, which it finds in the matrix and spoils. Fills the
 * block's part of `by_inputs`, and returns the derivative by the ridge. */
double ksv_block_differentiate(ksv_scope *scope, ksv_block *block, const ksv_hypothesis *hypothesis,
                               double *by_inputs);
/* Each rank has set the values of its own blocks, and zeroed the others. */
double ksv_sum_over_blocks(const ksv_hypothesis *hypothesis, double *values);
