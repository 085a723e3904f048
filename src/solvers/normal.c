#include "solvers/normal.h"

#include "numeric/blas.h"

#include <math.h>

double ksv_fixed_scale(double square_bound) {
    int exponent;
    (void)frexp(sqrt(square_bound), &exponent);
    return ldexp(1, 31 - exponent);
}

double ksv_fixed_scale_of(const double *y, size_t count) {
    return ksv_fixed_scale(fmax(ksv_dot(y, y, count), 1e-290));
}

void ksv_fixed_add(int64_t *sums, const double *parts, const double *scales, double scale,
                   size_t count) {
    for (size_t i = 0; i < count; i++)
        sums[i] += (int64_t)(parts[i] * scales[i] * scale);
}

/* AᵀA is positive semi-definite, so only rounding can defeat the factorisation. The diagonal is
 * then raised by the least relative amount that mends it. */
void ksv_normal_extend(ksv_triangle *factor, size_t count, const int64_t *sums, size_t step,
                       const double *scales, double ridge) {
    size_t old = factor->size;
    ksv_triangle_reserve(factor, old + count);
    double lift = 0;
    do {
        for (size_t k = 0; k < old + count; k++)
            for (size_t i = k > old ? k - old : 0; i < count; i++) {
                double entry = (double)sums[k * step + i] / scales[old + i] / scales[k];
                if (k == old + i)
                    entry += ridge + lift * 0x1p62 / scales[k] / scales[k];
                *ksv_triangle_at(factor, old + i, k) = entry;
            }
        lift = fmax(4 * lift, 1e-16);
    } while (!ksv_cholesky_extend(factor, count));
}

void ksv_solve_outputs(const ksv_triangle *factor, const double *moments, double *coefficients,
                       size_t outputs, size_t step) {
    for (size_t k = 0; k < outputs; k++)
        memcpy(coefficients + k * step, moments + k * step, factor->size * sizeof *moments);
    ksv_cholesky_forward_columns(factor, coefficients, outputs, step);
    ksv_cholesky_backward_columns(factor, coefficients, outputs, step);
}
