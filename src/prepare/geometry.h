/* The last step in preparing inputs: what lets an isotropic kernel suit them.
 *
 * Each scaled input x is warped, u = (asinh((x − centre)/softness) − shift)/scale, and bent by some
 * smooth steps, w = u + Σ height·t/√(1 + t²) with t = (u − knot)/span. The learner sees z = map·w.
 * The trend, constant + slopes·u, is added to its predictions. */
#ifndef KSV_GEOMETRY_H
#define KSV_GEOMETRY_H

#include "base/archive.h"
#include "base/samples.h"

#define KSV_BENDS ((size_t)8)

typedef struct {
    double centre, softness; /* a softness of 0 stands for x − centre, without the asinh */
    double shift, scale;
    double knots[KSV_BENDS], spans[KSV_BENDS], heights[KSV_BENDS];
} ksv_warp;

typedef struct {
    size_t inputs, outputs;
    ksv_warp *warps;
    double *stretches;          /* the diagonal of the map */
    double *map;                /* row by row; NULL if it is diagonal */
    double *constants, *slopes; /* for each output; [output][input] */
} ksv_geometry;

/* It changes nothing, and has no trend. */
ksv_geometry *ksv_geometry_new(ksv_scope *scope, size_t inputs, size_t outputs);

double ksv_warped(const ksv_warp *warp, double x);

static inline double ksv_bend(const ksv_warp *warp, size_t index, double u) {
    double t = (u - warp->knots[index]) / warp->spans[index];
    return t / sqrt(1 + t * t);
}

/* Whether it only stretches and moves each input, as derivatives need; and all alike, as Laplacians
 * need. */
bool ksv_geometry_keeps_order(const ksv_geometry *geometry, size_t order);
/* What a derivative's value is multiplied by when it is taken along z, and not x. */
double ksv_geometry_factor(const ksv_geometry *geometry, ksv_functional functional);
/* The rows with new inputs and their trend. The old ones stay as they are. */
ksv_samples ksv_geometry_apply(ksv_scope *scope, const ksv_geometry *geometry,
                               const ksv_samples *rows);

/* From the gradient of an output's model by z, at the scaled row x, to that of the model and the
 * trend by x. */
void ksv_geometry_pass_back(const ksv_geometry *geometry, const double *x, size_t output,
                            const double *by_mapped, double *by_scaled);

void ksv_geometry_save(const ksv_geometry *geometry, const ksv_archive *archive);
/* NULL if the archive has none. */
ksv_geometry *ksv_geometry_load(const ksv_archive *archive, size_t inputs, size_t outputs);

#endif
