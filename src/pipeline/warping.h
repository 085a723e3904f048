/* Input warping, which lets an isotropic kernel suit the rows, with a linear mean function.
 *
 * Each scaled input x is standardised, u = (asinh((x − centre)/softness) − shift)/scale, and warped
 * by a basis of smooth steps, w = u + Σ height·t/√(1 + t²) with t = (u − knot)/span. The learner
 * sees z = map·w. The mean function or trend, constant + slopes·u, is added to its predictions. */
#pragma once

#include "pipeline/stage.h"

#define KSV_WARP_BASES ((size_t)8)

typedef struct {
    double centre, softness; /* a softness of 0 stands for x − centre, without the asinh */
    double shift, scale;
    double knots[KSV_WARP_BASES], spans[KSV_WARP_BASES], heights[KSV_WARP_BASES];
} ksv_warp;

typedef struct {
    size_t inputs, outputs;
    ksv_warp *warps;
    double *inverse_scales;     /* 1 over each length scale: the diagonal of the map */
    double *map;                /* row by row; NULL if it is diagonal */
    double *constants, *slopes; /* for each output; [output][input] */
} ksv_warping;

extern const ksv_transform_type ksv_warping_transform;

/* It changes nothing, and has no trend. */
ksv_warping *ksv_warping_new(ksv_scope *scope, size_t inputs, size_t outputs);

/* From x to u. */
double ksv_standardised(const ksv_warp *warp, double x);

static inline double ksv_warp_basis(const ksv_warp *warp, size_t index, double u) {
    double t = (u - warp->knots[index]) / warp->spans[index];
    return t / sqrt(1 + t * t);
}

/* What a derivative's value is multiplied by when it is taken along z, and not x. */
double ksv_warping_factor(const ksv_warping *self, ksv_functional functional);
/* The rows with new inputs and their trend. The old ones stay as they are. */
ksv_samples ksv_warping_apply(ksv_scope *scope, const void *warping, const ksv_samples *rows);
