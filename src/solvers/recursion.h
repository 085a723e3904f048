/* The belief of solvers/belief.h, by blocks. Its covariance is held as
 *
 *     S = kept·S₀ + (1 − kept)·I + Σ cⱼ·gⱼ·gⱼᵀ,
 *
 * without the second term if old rows fade. The latest gains g are folded into S₀ only when there
 * are KSV_DELAY of them. Until then S₀z can be had for the coming rows in one product. Each of its
 * entries is one chain of multiply-adds, so how many rows come at once changes no result. Nor does
 * a save, because the waiting gains are part of the state. */
#pragma once

#include "numeric/loops.h"
#include "solvers/state.h"

#define KSV_DELAY ((size_t)30)

/* Vectors are padded with zeros, and lie `room` apart. */
typedef struct ksv_recursion {
    ksv_scope *scope;
    const ksv_loops *loops;
    size_t size, room, pending;
    double *base; /* S₀, as [panel][column][row] */
    bool fades;   /* by ksv_recursion_fade, and not ksv_recursion_forget */
    double kept, *factors, *gains;
    double *mean;
    double *rows, *products; /* the coming z, which the caller sets; and S₀z */
} ksv_recursion;

/* Mean 0, and the identity as covariance. */
ksv_recursion ksv_recursion_new(ksv_scope *scope, const ksv_loops *loops, size_t size);

/* How many rows may be foreseen. */
static inline size_t ksv_recursion_horizon(const ksv_recursion *recursion) {
    return KSV_DELAY - recursion->pending;
}

static inline double *ksv_recursion_row(const ksv_recursion *recursion, size_t row) {
    return recursion->rows + row * recursion->room;
}

/* Rows first to end − 1. They were last foreseen with `known` components, or 0 if they are new. */
void ksv_recursion_foresee(ksv_recursion *recursion, size_t first, size_t end, size_t known);
/* The variance of zᵀv, for one of those rows. One of the next two calls follows. */
double ksv_recursion_variance(ksv_recursion *recursion, size_t row);
/* The same for any z, which changes nothing. Sets `product` to Sz, unless that is NULL. */
double ksv_recursion_variance_at(const ksv_recursion *recursion, const double *z, double *product);
/* `error` is the value seen less the mean's, and `variance` includes the noise. */
void ksv_recursion_condition(ksv_recursion *recursion, double error, double variance);
/* Adds a component whose covariance with the others is `factor` times that of zᵀv. The other rows
 * must then be foreseen again. Not after forgetting. */
void ksv_recursion_extend(ksv_recursion *recursion, double factor, double mean, double variance);
/* Moves towards the identity, so the covariance cannot wind up. */
void ksv_recursion_forget(ksv_recursion *recursion, double kept);
/* S ← S/kept, which weighs all that is known by `kept`, the prior too. */
void ksv_recursion_fade(ksv_recursion *recursion, double kept);
/* S⁻¹ += weight·I, as if 0 had been seen for each component. The rows must then be foreseen again.
 * False if rounding has spoilt S. */
bool ksv_recursion_add_prior(ksv_recursion *recursion, double weight);

void ksv_recursion_serialise(ksv_recursion *recursion, ksv_archive *archive, size_t size);
