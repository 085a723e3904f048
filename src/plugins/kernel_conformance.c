#include "plugins/kernel_conformance.h"

#include "numeric/cholesky.h"
#include "numeric/elementary.h"

enum { ROWS = 150, INPUTS = 3, SIDE = 3, DRAWS = 100000 };

static ksv_kernel kernel_of(ksv_scope *scope, ksv_kernel_kind kind) {
    return (ksv_kernel){
        .kind = kind, .sigma = 1, .inputs = INPUTS, .degree = 3, .loops = ksv_loops_select(scope)};
}

static double value_at(const ksv_kernel *kernel, double r) {
    return ksv_kernel_between(kernel, (double[INPUTS]){0}, (double[INPUTS]){r});
}

/* Of the 32 that the tests try. */
static double distance(size_t i) {
    return 0.03 + 0.1 * (double)i;
}

const char *ksv_is_positive_definite(ksv_scope *scope, ksv_kernel_kind kind) {
    const double rounding = 1e-9;
    ksv_kernel kernel = kernel_of(scope, kind);
    ksv_random random = ksv_random_stream((ksv_seed){0}, KSV_FOR_TRAINING, 0);
    ksv_triangle matrix = {.scope = scope};
    double x[ROWS][INPUTS], row[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t k = 0; k < INPUTS; k++)
            x[i][k] = SIDE * ksv_uniform(&random);
        for (size_t j = 0; j <= i; j++) {
            row[j] = ksv_kernel_between(&kernel, x[i], x[j]);
            double mirror = ksv_kernel_between(&kernel, x[j], x[i]);
            if (!(fabs(row[j] - mirror) <= rounding * fmax(1, fabs(mirror))))
                ksv_fail(scope, KSV_FAILED, "two points give %g, and in the other order %g", row[j],
                         mirror);
        }
        ksv_triangle_append(&matrix, row, row[i] * (1 + rounding));
    }
    matrix.size = 0;
    if (!ksv_cholesky_extend(&matrix, ROWS))
        ksv_fail(scope, KSV_FAILED,
                 "the matrix of %d random points in %d dimensions has a negative eigenvalue", ROWS,
                 INPUTS);
    return NULL;
}

const char *ksv_has_true_derivative(ksv_scope *scope, ksv_kernel_kind kind) {
    const double step = 1e-6, tolerance = 1e-6;
    ksv_kernel kernel = kernel_of(scope, kind);
    const ksv_kernel_type *type = ksv_kernel_type_of(&kernel);
    if (!type->slopes || !ksv_is_radial(&kernel))
        return "it has none";
    double slopes[KSV_PANEL], values[KSV_PANEL];
    for (size_t i = 0; i < KSV_PANEL; i++) {
        slopes[i] = distance(i) * distance(i);
        values[i] = value_at(&kernel, distance(i));
    }
    double factor = type->slopes(&kernel, slopes, values, KSV_PANEL);
    for (size_t i = 0; i < KSV_PANEL; i++) {
        double r = distance(i), own = -factor * slopes[i] * r,
               difference =
                   (value_at(&kernel, r + step) - value_at(&kernel, r - step)) / (2 * step);
        if (!(fabs(own - difference) <= tolerance * fmax(1, fabs(own))))
            ksv_fail(scope, KSV_FAILED, "at r = %g it is %g, and a difference gives %g", r, own,
                     difference);
    }
    return NULL;
}

const char *ksv_has_true_mixing(ksv_scope *scope, ksv_kernel_kind kind) {
    const double tolerance = 0.01; /* over six standard errors */
    ksv_kernel kernel = kernel_of(scope, kind);
    const ksv_kernel_type *type = ksv_kernel_type_of(&kernel);
    if (!type->mixing)
        return "it has none";
    ksv_random random = ksv_random_stream((ksv_seed){0}, KSV_FOR_FEATURES, 0);
    double *squares = ksv_alloc(scope, DRAWS, sizeof *squares);
    for (size_t j = 0; j < DRAWS; j++) {
        for (size_t k = 0; k < type->mixing_degrees; k++)
            squares[j] += pow(ksv_normal(&random), 2);
        squares[j] = pow(type->mixing(&kernel, squares[j]), 2);
    }
    for (size_t i = 0; i < KSV_PANEL; i += 6) {
        double r = distance(i), mean = 0;
        for (size_t j = 0; j < DRAWS; j++)
            mean += ksv_exp(-squares[j] * r * r / 2) / DRAWS;
        if (!(fabs(mean - value_at(&kernel, r)) <= tolerance))
            ksv_fail(scope, KSV_FAILED, "at r = %g they give %.3g, and the kernel is %.3g", r, mean,
                     value_at(&kernel, r));
    }
    return NULL;
}
