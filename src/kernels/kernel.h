/* Kernels. Each is a type table in a file of its own, and most are functions of the distance
 * r = |x − x′| / sigma. */
#pragma once

#include "base/params.h"
#include "base/random.h"
#include "kernels/points.h"
#include "numeric/loops.h"
#include "numeric/threads.h"

/* A power function P² of at most this many times the diagonal is rounding error. */
#define KSV_POWER_FLOOR 1e-13
#define KSV_NARROWEST 1e-100    /* sigma */
#define KSV_LEAST_DISTANCE 1e-6 /* stands for r = 0, where a kernel with a cusp has no slope */

/* A place in ksv_kernel_types. These are the kernels that `auto` chooses from. */
typedef size_t ksv_kernel_kind;
enum { KSV_GAUSSIAN, KSV_MATERN12, KSV_MATERN32, KSV_MATERN52 };

typedef struct {
    ksv_kernel_kind kind;
    double sigma;
    size_t inputs, degree;
    const ksv_loops *loops;
    /* Only in patches: so large a share of it is matern12 with this length scale. */
    double long_share, long_range;
} ksv_kernel;

/* F′, F″, r²·F‴ and r⁴·F⁗, for a radial kernel F(r²/2). */
typedef struct {
    double first, second, third, fourth;
} ksv_derivatives;

/* Of some training inputs. */
typedef struct {
    double median_distance, largest_square; /* the second is that of |x| */
} ksv_extent;

typedef enum {
    KSV_OF_DISTANCE, /* a function of s = |x − x′|² that is 1 at 0: a radial kernel */
    KSV_OF_PRODUCT,  /* a function of s = x·x′ */
    KSV_OF_POINTS    /* any other */
} ksv_kernel_form;

/* All but the first function are optional, and what needs a missing one is refused. */
typedef struct {
    ksv_component about; /* whose summary is the formula */
    ksv_kernel_form form;
    const void *rule; /* in a family that shares its code, tells that code which member this is */
    bool takes_degree;
    size_t most_inputs; /* 0 for no limit */
    /* What a sigma of auto is, if not the median distance. */
    double (*usual_sigma)(const ksv_kernel *kernel, ksv_extent extent);
    /* Turns values of s, in whole panels, into kernel values. */
    void (*apply)(const ksv_kernel *kernel, double *s, size_t count);
    /* In its place for KSV_OF_POINTS. The inputs of `b` lie `step` apart. */
    double (*value)(const ksv_kernel *kernel, const double *a, const double *b, size_t step);
    /* Turns values of s into the g for which the gradient by x is c·g·(x′ − x)/sigma², or for a
     * product c·g·x′/sigma², and returns c. `values` are their kernel values. */
    double (*slopes)(const ksv_kernel *kernel, double *s, const double *values, size_t count);
    bool slopes_need_values;
    /* For functionals up to the order `smoothness`. `value`, the kernel's at r², is not 0. */
    ksv_derivatives (*derivatives)(const ksv_kernel *kernel, double r2, double value);
    size_t smoothness;
    /* For random features: κ = E exp(−t²r²/2), where this gives t from a chi-squared variable with
     * `mixing_degrees` degrees of freedom. */
    double (*mixing)(const ksv_kernel *kernel, double chi_squared);
    size_t mixing_degrees;
    /* For export: C declarations that give `value`, and F′ and F″ as `first` and `second`, from `s`
     * over sigma². */
    const char *(*code)(ksv_scope *scope, const ksv_kernel *kernel);
} ksv_kernel_type;

/* In the same order, and each ends with NULL. Loading a plug-in lengthens them. */
enum { KSV_MOST_KERNELS = 128 };
extern const ksv_kernel_type *ksv_kernel_types[KSV_MOST_KERNELS + 1];
extern const char *ksv_kernel_names[KSV_MOST_KERNELS + 1];

static inline const ksv_kernel_type *ksv_kernel_type_of(const ksv_kernel *kernel) {
    return ksv_kernel_types[kernel->kind];
}

static inline bool ksv_is_radial(const ksv_kernel *kernel) {
    return ksv_kernel_type_of(kernel)->form == KSV_OF_DISTANCE;
}

/* The two kernels of which it is the weighted mean. */
static inline ksv_kernel ksv_kernel_part(const ksv_kernel *kernel, bool is_long) {
    ksv_kernel part = *kernel;
    part.long_share = 0;
    part.kind = is_long ? KSV_MATERN12 : kernel->kind;
    part.sigma = is_long ? kernel->long_range : kernel->sigma;
    return part;
}

/* With that point's own length scale. */
static inline ksv_kernel ksv_kernel_of_point(const ksv_kernel *kernel, const ksv_points *points,
                                             size_t index) {
    ksv_kernel own = *kernel;
    own.sigma /= points->narrowings ? sqrt(points->narrowings[index]) : 1;
    return own;
}

/* out[i] = κ(row of `samples`, point first + i). `first` starts a panel, and `out` is written, with
 * finite values, to the end of the last panel. */
void ksv_kernel_column(const ksv_kernel *kernel, const ksv_samples *samples, size_t row,
                       const ksv_points *points, size_t first, size_t count, double *out);
/* Likewise the values of s, for a kernel that has `apply`. */
void ksv_kernel_arguments(const ksv_kernel *kernel, const double *x, const ksv_points *points,
                          size_t first, size_t count, double *out);
/* As out[row][padded count]. It is quickest for about KSV_FEW_ROWS rows. */
enum { KSV_FEW_ROWS = 8 };
void ksv_kernel_arguments_of_rows(const ksv_kernel *kernel, const ksv_samples *rows,
                                  const ksv_points *points, size_t first, size_t count,
                                  double *out);
void ksv_kernel_apply(const ksv_kernel *kernel, double *s, size_t count);
/* The same at the points picks[i]. Only s may be asked of points with their own length scales,
 * and it leaves those aside. */
void ksv_kernel_arguments_among(const ksv_kernel *kernel, const double *x, const ksv_points *points,
                                const size_t *picks, size_t count, double *out);
void ksv_kernel_among(const ksv_kernel *kernel, const double *x, const ksv_points *points,
                      const size_t *picks, size_t count, double *out);
double ksv_kernel_between(const ksv_kernel *kernel, const double *a, const double *b);

static inline double ksv_kernel_diagonal(const ksv_kernel *kernel, const ksv_samples *samples,
                                         size_t row) {
    return ksv_is_radial(kernel)
               ? 1
               : ksv_kernel_between(kernel, ksv_row(samples, row), ksv_row(samples, row));
}

/* The weight of a centre at that row that changes the value there by so much; 0 if none can. */
static inline double ksv_normalised_weight(const ksv_kernel *kernel, const ksv_samples *samples,
                                           size_t row, double change) {
    double diagonal = ksv_kernel_diagonal(kernel, samples, row);
    return diagonal > 0 ? change / diagonal : 0;
}

/* Above, a row or point that is not a value stands for its functional scaled to unit norm, so that
 * one tolerance and one score serve all kinds. */

double ksv_functional_norm(const ksv_kernel *kernel, const ksv_samples *samples, size_t row);
/* The same rows, with their targets and trend divided by those norms. */
ksv_samples ksv_normalised(ksv_scope *scope, const ksv_kernel *kernel, const ksv_samples *samples);
/* Turns a panel of kernel values into inner products of functionals. */
void ksv_differentiate_panel(const ksv_kernel *kernel, const ksv_samples *samples, size_t row,
                             const ksv_points *points, size_t first, const double *squares,
                             double *values);

/* For a loop: one kernel value takes as long as so many flops of a product. */
static inline double ksv_kernel_flops(size_t inputs) {
    return 60 + 4 * (double)inputs;
}
