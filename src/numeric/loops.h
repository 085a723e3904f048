/* The inner loops, built once for each instruction set. All builds give the same bits: sums use a
 * fixed number of lanes or one chain of fused multiply-adds. Counts are multiples of KSV_PANEL. */
#pragma once

#include "base/samples.h"

#include <math.h>

#define KSV_GROUP ((size_t)6)     /* columns of a product that share one load of the terms */
#define KSV_SHALLOW ((size_t)128) /* a depth whose terms stay in the first cache */

/* For one panel of rows i, and each c < columns:
 *     out[c·out_step + i] += Σ_k terms[k·term_step + i] · factors[k·factor_step + c·column_step]
 * The sum is one chain in the order of k, so splitting it over calls changes no result. */
typedef struct {
    double *out;
    const double *terms, *factors;
    size_t depth, columns, out_step, term_step, factor_step, column_step;
    size_t spare_rows;  /* at the panel's end, which may be left out */
    const double *next; /* values to fetch meanwhile */
    size_t next_count;
} ksv_product;

/* A greedy rule is the β of the score |r|^β·P^(1−β). An infinite one stands for |r|/P. */
typedef double ksv_rule;
#define KSV_RULE_P 0.0
#define KSV_RULE_F_TIMES_P 0.5
#define KSV_RULE_F 1.0
#define KSV_RULE_F_OVER_P INFINITY

typedef struct {
    const char *name;
    /* Squared distances from `point` to the rows of panels laid out [panel][input][row]. */
    void (*distances)(double *out, const double *panels, size_t count, size_t inputs,
                      const double *point);
    /* Likewise, inner products. */
    void (*products)(double *out, const double *panels, size_t count, size_t inputs,
                     const double *point);
    /* For any count of those rows, out[k] = Σ factor·(input k − origin[k])·weight, in the order of
     * ksv_dot. Without `origin`, that is 0. */
    void (*moments)(double *out, const double *panels, size_t count, size_t inputs,
                    const double *origin, const double *factors, const double *weights);
    /* v ← exp(−scale·v) */
    void (*gaussian)(double *values, size_t count, double scale);
    /* v ← (1 + linear·t + square·t²)·exp(−t), with t = √(scale·v) */
    void (*matern)(double *values, size_t count, double scale, double linear, double square);
    /* v ← 1/√(1 + scale·v) */
    void (*inverse_root)(double *values, size_t count, double scale);
    /* v ← (1 + linear·t + square·t²)·(1 − t)₊^degree, with t = √(scale·v) and a degree above 0 */
    void (*truncated_power)(double *values, size_t count, double scale, size_t degree,
                            double linear, double square);
    /* v ← (1 + scale·v)^degree */
    void (*power)(double *values, size_t count, double scale, size_t degree);
    /* v ← amplitude·cos(v) */
    void (*cosine)(double *values, size_t count, double amplitude);
    /* v ← ksv_sin(v) */
    void (*sine)(double *values, size_t count);
    double (*dot)(const double *a, const double *b, size_t count);
    /* Of the errors a − b: adds their squares to sums[0], raises sums[1] to the largest, and adds
     * to sums[2] the number of pairs in which just one is above 0. */
    void (*errors)(const double *a, const double *b, size_t count, double sums[3]);
    /* y += factor·x */
    void (*add_scaled)(double *y, const double *x, size_t count, double factor);
    /* That for each of `terms` vectors x[j], in their order. */
    void (*add_combination)(double *y, double *const *x, size_t count, const double *factors,
                            size_t terms);
    /* out = (factor·a)·b */
    void (*times)(double *out, const double *a, const double *b, size_t count, double factor);
    void (*multiply)(const ksv_product *product);
    /* The same, but each product is rounded before it is added. */
    void (*multiply_unfused)(const ksv_product *product);
    /* Sets `out` to amplitude·cos of the product's sums, whose depth is at most KSV_SHALLOW. */
    void (*waves)(const ksv_product *product, double amplitude);
    /* x ← −L⁻¹x for the first `size` values of a panel, in each of `count` columns that lie `step`
     * apart. L's lie `lower_step` apart, and hold 0 outside the triangle. */
    void (*substitute)(double *columns, size_t count, size_t step, const double *lower,
                       size_t lower_step, size_t size);
    /* x ← L⁻¹x, where x is 0 before `first`; and x ← L⁻ᵀx. L has any size, its columns lie `step`
     * apart, and it is 0 above the diagonal. x is padded with zeros. Unless it is NULL, `other` is
     * solved in the same sweep, which changes no result. */
    void (*forward)(double *x, double *other, const double *lower, size_t step, size_t size,
                    size_t first);
    void (*backward)(double *x, double *other, const double *lower, size_t step, size_t size);
    /* Of a square with KSV_PANEL values a side. The two must not overlap. */
    void (*transpose)(double *to, const double *from);
    /* One panel of a Newton basis function: v = schur / pivot, r −= coefficient·v, P² −= v².
     * Without `schur`, v is there already. */
    void (*eliminate)(double *basis, double *residual, double *power, const double *schur,
                      double pivot, double coefficient);
    /* The same for several outputs, whose residuals are [output][row]. Leaves the norm of each
     * row's weighted residuals in `norms`, and the largest unweighted one in `largest`. */
    void (*deflate)(double *residuals, const double *basis, const double *coefficients,
                    const double *weights, size_t outputs, double *norms, double *largest);
    /* Values of at least 0 in the order of the greedy scores, and −1 where P² ≤ floor. Returns the
     * best, and raises `largest` to the greatest |r| among rows with a finite floor. A NaN residual
     * counts as infinite. */
    double (*score)(double *scores, const double *residual, const double *power,
                    const double *floor, size_t count, ksv_rule rule, double *largest);
} ksv_loops;

extern const ksv_loops ksv_loops_portable, ksv_loops_avx2, ksv_loops_avx512;

/* The builds that this processor can run, widest first. Ends with NULL. */
const ksv_loops *const *ksv_loops_supported(void);
/* The widest, or the one that the variable KERNSIEVE_ISA names. */
const ksv_loops *ksv_loops_select(ksv_scope *scope);
