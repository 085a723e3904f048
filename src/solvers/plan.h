/* The picks of a speculative run, in order, and their check against all rows.
 *
 * Each tile of rows plays the plan through on a copy of its residuals, while it is in the cache.
 * That writes the planned columns beyond the basis's end, and finds the first pick that one of its
 * rows would have beaten. The picks before the team's first such are the true ones, so one
 * collective confirms them all. */
#pragma once

#include "solvers/basis.h"

#include <pthread.h>

typedef struct {
    ksv_rule rule;
    size_t most, outputs;
    size_t first;  /* the basis's columns before the first pick */
    size_t count;  /* of the picks that no row is known to beat */
    size_t passed; /* picks that the basis's residuals and powers have been brought past */
    ksv_pick *picks;
    const double **columns; /* for each pick, with `first` columns taken out */
    double *picked;         /* [pick][output], as the basis's */
    double *entries;        /* [pick][planned column] */
    double *findings;       /* minus the count; then each later pick's `largest` */
    pthread_mutex_t lock;   /* of the findings */
} ksv_plan;

ksv_plan ksv_plan_new(ksv_scope *scope, ksv_rule rule, size_t most, size_t outputs);
/* Empties it, for a speculative run from the basis's present state. */
void ksv_plan_begin(ksv_plan *plan, const ksv_basis *basis);
/* The latest pick of a speculative run on `list`, with its row of entries. `column` may be filled
 * later.
 */
void ksv_plan_note(ksv_plan *plan, const ksv_basis *list, ksv_pick pick, const double *entries,
                   const double *column);
/* On the tile that starts at `row`. The basis must have room for the planned columns. */
void ksv_plan_play(ksv_scope *scope, ksv_plan *plan, const ksv_basis *basis, size_t row);
/* After every tile has played, cuts the plan to its true picks. */
void ksv_plan_confirm(ksv_plan *plan, ksv_team *team);
/* Brings the residuals and powers past those planned columns that the basis has taken. */
void ksv_plan_catch_up(ksv_plan *plan, const ksv_basis *basis);

/* Whether the basis's next column is a planned one. */
static inline bool ksv_plan_has_next(const ksv_plan *plan, const ksv_basis *basis) {
    return basis->columns < plan->first + plan->count;
}
