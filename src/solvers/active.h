/* The least-norm function under two-sided bounds:
 *
 *     minimise ‖f‖²  subject to  |yᵢ − f(xᵢ)| ≤ δ  for every stored row i.
 *
 * A dual active-set method (Goldfarb and Idnani; Lawson and Hanson). The active rows are the
 * model's centres: each sits on one bound, f(xᵢ) = yᵢ − sᵢδ, with a weight of that sign sᵢ. A
 * violated row enters; the weights then move towards the interpolant of the bounds, and a row whose
 * weight reaches 0 on the way leaves. Either costs O(m²) on one Cholesky factor. The norm rises
 * with every entry, so no active set recurs. */
#pragma once

#include "solvers/active_set.h"
#include "solvers/state.h"

/* `model` starts empty, and must outlive the solver. */
ksv_active ksv_active_new(ksv_model *model, double delta, double epsilon);
/* Stores a row without solving. */
void ksv_active_store(ksv_active *solver, const ksv_samples *samples, size_t row, size_t origin);
/* Solves, from the last solution. Violations up to `leeway` may remain. A solve that a
 * checkpoint has cut goes on as it began. */
void ksv_active_solve(ksv_active *solver, double leeway);
/* How far apart the targets of rows with equal inputs may be. */
double ksv_active_widest_gap(const ksv_active *solver);
/* Whether a row is further than that from a stored one, whose origin it then gives. */
bool ksv_active_contradicts(const ksv_active *solver, const ksv_samples *samples, size_t row,
                            size_t *origin);
/* Drops the stored rows that are not centres. */
void ksv_active_forget(ksv_active *solver);
double ksv_active_squared_norm(const ksv_active *solver);

static inline bool ksv_active_is_solving(const ksv_active *solver) {
    return solver->work.suspects > 0;
}

/* Between solves. */
void ksv_active_serialise(ksv_active *solver, ksv_archive *archive);
/* For a checkpoint, which may fall within one. */
void ksv_active_serialise_work(ksv_active *solver, ksv_archive *archive);
