/* The least-norm function under two-sided bounds:
 *
 *     minimise ‖f‖²  subject to  |yᵢ − f(xᵢ)| ≤ δ  for every stored row i.
 *
 * A dual active-set method (Goldfarb and Idnani; Lawson and Hanson). The active rows are the
 * model's centres: each sits on one bound, f(xᵢ) = yᵢ − sᵢδ, with a weight of that sign sᵢ. A
 * violated row enters; the weights then move towards the interpolant of the bounds, and a row whose
 * weight reaches 0 on the way leaves. Either costs O(m²) on one Cholesky factor. The norm rises
 * with every entry, so no active set recurs. */
#ifndef KSV_ACTIVE_H
#define KSV_ACTIVE_H

#include "numeric/cholesky.h"
#include "solvers/archive.h"
#include "solvers/model.h"

/* Rows on a bound miss it by rounding, so bounds are tested with this relative slack. */
#define KSV_TUBE_SLACK 1e-9

typedef struct {
    ksv_scope *scope;
    ksv_model *model;
    double delta, epsilon; /* the caller promises its users no more than epsilon */
    double scale;          /* the largest target seen */
    ksv_rows active, idle; /* the stored rows */
    ksv_triangle factor;
    double *signs;
    double *solved;      /* L⁻¹(y − sδ) */
    double *goal;        /* the weights that interpolate the bounds */
    double noise;        /* the rounding error of one value of the model */
    double drift;        /* rounding gathered since the active rows were last checked */
    ksv_outcome outcome; /* KSV_LIVE or KSV_SINGULAR */
    /* Optional; called now and then during a long solve. */
    void (*checkpoint)(void *context);
    void *context;
} ksv_active;

/* `model` starts empty, and must outlive the solver. */
ksv_active ksv_active_new(ksv_model *model, double delta, double epsilon);
/* How far beyond `width` a residual may be and still count as within it. */
double ksv_active_slack(const ksv_active *solver, double width);
/* Stores a row without solving. */
void ksv_active_store(ksv_active *solver, const ksv_samples *samples, size_t row, size_t origin);
/* Solves, from the last solution. Violations up to `leeway` may remain. */
void ksv_active_solve(ksv_active *solver, double leeway);
/* How far apart the targets of rows with equal inputs may be. */
double ksv_active_widest_gap(const ksv_active *solver);
/* Whether a row is further than that from a stored one, whose origin it then gives. */
bool ksv_active_contradicts(const ksv_active *solver, const ksv_samples *samples, size_t row,
                            size_t *origin);
/* Drops the stored rows that are not centres. */
void ksv_active_forget(ksv_active *solver);
double ksv_active_squared_norm(const ksv_active *solver);

void ksv_active_keep(ksv_active *solver, ksv_archive *archive);

/* The two moves, for ksv_active_solve. Entering keeps `outcome` live unless rounding forbids it. */
void ksv_active_enter(ksv_active *solver, size_t idle_row, double residual);
/* Checks the active rows against their bounds, and refactors if they have drifted off. */
void ksv_active_check(ksv_active *solver);

#endif
