/* A partition of unity: f = Σ wₖ·fₖ / Σ wₖ. Each fₖ is an exact kernel solve on a *patch*, the rows
 * nearest to one cell. With d the distance from that cell, wₖ = (1 − d²/reach)³ or else 0. The
 * patch holds every row within its reach, and d² has a continuous gradient, so the blend
 * interpolates if the patches do, and has a continuous gradient too. Each patch
 * has the error bars of a Gaussian process, with its own signal and the whole table's noise. */
#pragma once

#include "solvers/cells.h"
#include "solvers/posterior.h"

enum { KSV_LARGEST_PATCH = 8192 };

typedef struct ksv_patches {
    ksv_samples points; /* the distinct inputs with their total weights, cell by cell */
    ksv_cells cells;    /* there are none before the training */
    size_t size;        /* of every patch */
    double ridge;
    double *reaches;      /* squared */
    int32_t *members;     /* [cell][padded size] */
    double *coefficients; /* [cell][output][padded size] */
    double *signals;      /* [cell][output], as ksv_posterior_signal */
    double *noise;        /* for each output */
} ksv_patches;

/* Without any cells. */
ksv_patches *ksv_patches_new(ksv_scope *scope, size_t inputs, size_t outputs);
ksv_patches *ksv_patches_copy(ksv_scope *scope, const ksv_patches *from);
void ksv_patches_serialise(ksv_patches *self, const ksv_archive *archive);

/* fₖ, which borrows the coefficients. */
ksv_model ksv_patch_model(ksv_scope *scope, const ksv_patches *self, const ksv_kernel *kernel,
                          size_t cell);

/* One patch's part in one row. */
typedef struct {
    size_t cell, row;
    size_t visit; /* its place in the walks of the rows, one after another */
    double weight;
} ksv_share;

/* The shares of some rows, cell by cell. */
typedef struct {
    ksv_share *shares;
    size_t count, rows;
} ksv_cover;

ksv_cover ksv_cover_of(ksv_scope *scope, const ksv_patches *self, const ksv_samples *rows);
/* The place of a cell's first share, or of the next cell's if it has none. */
size_t ksv_cover_start(const ksv_cover *self, size_t cell);
/* The rows that have a share in a cell. */
ksv_samples ksv_covered_rows(ksv_scope *scope, const ksv_cover *self, const ksv_samples *rows,
                             size_t cell);
/* Adds the weighted mean of parts[share][width] to out[row][width]. */
void ksv_blend(ksv_scope *scope, const ksv_cover *self, const double *parts, size_t width,
               double *out);

static inline double ksv_patch_weight(double square, double reach) {
    double rest = square > 0 ? 1 - square / reach : 1;
    return rest * rest * rest;
}

/* These two add to out[row][output]. Patches err together, so their deviations are blended too. */
void ksv_patches_add(ksv_scope *scope, const ksv_patches *self, const ksv_kernel *kernel,
                     const ksv_samples *rows, double *out);
void ksv_patches_add_deviations(ksv_scope *scope, const ksv_patches *self, const ksv_kernel *kernel,
                                const ksv_samples *rows, double *out);
/* One patch's, as out[row][output]. */
void ksv_patch_deviations(ksv_scope *scope, const ksv_posterior *posterior, const double *signals,
                          const ksv_samples *rows, double *out);
