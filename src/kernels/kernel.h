/* Radial kernels. With r = |x − x′| / sigma, each is a mixture of Gaussians exp(−s²r²/2) over a
 * random factor s, which is how its spectral density is drawn. */
#pragma once

#include "base/params.h"
#include "base/random.h"
#include "kernels/points.h"
#include "numeric/loops.h"
#include "numeric/threads.h"

/* A power function P² of at most this many times the diagonal is rounding error. */
#define KSV_POWER_FLOOR 1e-13
#define KSV_NARROWEST 1e-100 /* sigma */

typedef enum {
    KSV_GAUSSIAN,
    KSV_MATERN12,
    KSV_MATERN32,
    KSV_MATERN52,
    KSV_INVERSE_MULTIQUADRIC
} ksv_kernel_kind;

typedef struct {
    ksv_kernel_kind kind;
    double sigma;
    const ksv_loops *loops;
    /* Only in patches: so large a share of it is matern12 with this length scale. */
    double long_share, long_range;
} ksv_kernel;

/* The two kernels of which it is the weighted mean. */
static inline ksv_kernel ksv_kernel_part(const ksv_kernel *kernel, bool is_long) {
    return (ksv_kernel){.kind = is_long ? KSV_MATERN12 : kernel->kind,
                        .sigma = is_long ? kernel->long_range : kernel->sigma,
                        .loops = kernel->loops};
}

/* Both in the order of ksv_kernel_kind; the names end with NULL. */
extern const char *const ksv_kernel_names[];
extern const char *const ksv_kernel_formulas[];

/* `kernel` with the default gaussian, `kernel` with the default matern12, and `sigma`. */
extern const ksv_param ksv_smooth_kernel_param, ksv_rough_kernel_param, ksv_sigma_param;

/* Gaussian for a learner that offers no choice. */
static inline ksv_kernel_kind ksv_kernel_kind_of(const ksv_settings *settings) {
    return ksv_has(settings, "kernel") ? (ksv_kernel_kind)ksv_integer(settings, "kernel")
                                       : KSV_GAUSSIAN;
}

/* What a sigma of auto is. */
double ksv_median_distance(ksv_scope *scope, const ksv_samples *train, ksv_seed seed);
/* Reads `kernel` and `sigma`. A sigma of auto comes from `train`, which may otherwise be empty. */
ksv_kernel ksv_kernel_from(ksv_scope *scope, const ksv_settings *settings, const ksv_samples *train,
                           ksv_seed seed);

/* out[i] = κ(row of `samples`, point first + i). `first` starts a panel, and `out` is written, with
 * finite values, to the end of the last panel. */
void ksv_kernel_column(const ksv_kernel *kernel, const ksv_samples *samples, size_t row,
                       const ksv_points *points, size_t first, size_t count, double *out);
/* Turns squared distances, in whole panels, into kernel values. */
void ksv_kernel_apply(const ksv_kernel *kernel, double *squares, size_t count);
/* Likewise into −2·∂κ/∂r², divided by the factor that is returned. `values` are their kernel
 * values. */
double ksv_kernel_slopes(const ksv_kernel *kernel, double *squares, const double *values,
                         size_t count);
double ksv_kernel_diagonal(const ksv_kernel *kernel, const ksv_samples *samples, size_t row);

/* Above, a row or point that is not a value stands for its functional scaled to unit norm, so that
 * one tolerance and one score serve all kinds. */

/* The highest order of functional that the kernel allows. */
size_t ksv_kernel_smoothness(ksv_kernel_kind kind);
double ksv_functional_norm(const ksv_kernel *kernel, const ksv_samples *samples, size_t row);
/* The same rows, with their targets and trend divided by those norms. */
ksv_samples ksv_normalised(ksv_scope *scope, const ksv_kernel *kernel, const ksv_samples *samples);
/* Turns a panel of kernel values into inner products of functionals. */
void ksv_differentiate_panel(const ksv_kernel *kernel, const ksv_samples *samples, size_t row,
                             const ksv_points *points, size_t first, const double *squares,
                             double *values);

/* The factor s is a function of a chi-squared variable with this many degrees of freedom. */
size_t ksv_kernel_mixing_degrees(const ksv_kernel *kernel);
double ksv_kernel_mixing_factor(const ksv_kernel *kernel, double chi_squared);

/* For a loop: one kernel value takes as long as so many flops of a product. */
static inline double ksv_kernel_flops(size_t inputs) {
    return 60 + 4 * (double)inputs;
}
