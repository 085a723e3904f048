/* Blocked greedy interpolation in the Newton basis, sharded over a team.
 *
 * Adding a row takes one sweep of the whole basis. So the next picks are made speculatively on a
 * shortlist of the best-scoring rows (shortlist.h), and one sweep prepares all their columns
 * (slots.h) and checks them against every row (plan.h). The speculation decides only how soon the
 * next sweep is due, and changes no result. */
#pragma once

#include "base/checkpoint.h"
#include "numeric/cholesky.h"
#include "solvers/basis.h"

/* What the blocking may spend. None of these changes a bit. */
typedef struct {
    size_t slots;         /* prepared columns that are kept; at least 1 */
    size_t slot_values;   /* that they may take beyond an eighth of the basis */
    size_t shortlist;     /* most rows in a speculative run, over the whole team; at least 1 */
    size_t tile_columns;  /* prepared in one sweep; at least 1 */
    size_t attached;      /* entries of its row that come with a pick */
    size_t cached_values; /* a smaller basis fits in the cache, and needs no speculation */
    size_t near_values;   /* a smaller shortlist fits in the core's own, and needs no runners-up */
} ksv_newton_budgets;

extern const ksv_newton_budgets ksv_usual_budgets;

/* With so many rows, and columns in the basis. */
size_t ksv_usable_slots(const ksv_newton_budgets *budgets, size_t rows, size_t columns);

typedef struct ksv_prepared ksv_prepared;

typedef struct {
    ksv_scope *scope;
    ksv_team *team;
    const ksv_kernel *kernel;
    const ksv_samples *train;
    ksv_rule rule;
    ksv_basis basis;      /* on this rank's shard */
    ksv_triangle factor;  /* of the centres' kernel matrix plus ridge/weight */
    double *coefficients; /* of the interpolant in the Newton basis; each output has the basis's
                             most_columns */
    ksv_pick next;
    ksv_prepared *prepared;
} ksv_newton;

/* `team`, `kernel` and `train` must outlive the solver. */
ksv_newton *ksv_newton_new(ksv_scope *scope, ksv_team *team, const ksv_kernel *kernel,
                           const ksv_samples *train, ksv_rule rule, double ridge, size_t most_steps,
                           const ksv_newton_budgets *budgets);
/* From now on it picks only from the rows first, first + stride ... before `end`. */
void ksv_newton_offer(ksv_newton *newton, size_t first, size_t end, size_t stride);
/* The inputs and functional of `next`, as one row. */
ksv_samples ksv_newton_next_row(const ksv_newton *newton);
/* Adds `next`, whose score must not be negative, and picks its successor. */
void ksv_newton_step(ksv_newton *newton);
/* Call it before reading the basis's residuals or powers, which may lag behind its columns. */
void ksv_newton_catch_up(const ksv_newton *newton);
void ksv_newton_serialise(ksv_newton *newton, ksv_archive *archive);
