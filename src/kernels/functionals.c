/* Inner products of first derivatives and Laplacians.
 *
 * Write the kernel as F(s), with u = (x − x′)/sigma and s = |u|²/2 = r²/2. In d dimensions, by u:
 *
 *     ∂ᵢ    = uᵢ·F′                   ∂ᵢ∂ⱼ = δᵢⱼ·F′ + uᵢuⱼ·F″
 *     Δ     = d·F′ + r²·F″            ∂ᵢΔ  = uᵢ·((d + 2)·F″ + r²·F‴)
 *     ΔΔ    = d(d + 2)·F″ + 2(d + 2)·r²·F‴ + r⁴·F⁗
 *
 * A first derivative by x′ changes the sign. The powers of sigma cancel against the norms. A kernel
 * that takes no Laplacians may give 0 for F″ at r = 0, where it comes only with uᵢuⱼ. */
#include "kernels/kernel.h"

static ksv_derivatives derivatives_at(const ksv_kernel *kernel, double r2, double value) {
    return value == 0 ? (ksv_derivatives){0}
                      : ksv_kernel_type_of(kernel)->derivatives(kernel, r2, value);
}

/* For a sigma of 1. */
static double unit_norm(const ksv_kernel *kernel, ksv_functional functional, size_t inputs) {
    if (functional == KSV_VALUE)
        return 1;
    ksv_derivatives at_0 = derivatives_at(kernel, 0, 1);
    double d = (double)inputs;
    return sqrt(functional == KSV_LAPLACIAN ? d * (d + 2) * at_0.second : -at_0.first);
}

double ksv_functional_norm(const ksv_kernel *kernel, const ksv_samples *samples, size_t row) {
    ksv_functional functional = ksv_functional_of(samples, row);
    double norm = unit_norm(kernel, functional, samples->inputs);
    for (size_t i = 0; i < ksv_functional_order(functional); i++)
        norm /= kernel->sigma;
    return norm;
}

ksv_samples ksv_normalised(ksv_scope *scope, const ksv_kernel *kernel, const ksv_samples *samples) {
    ksv_samples scaled = *samples;
    if (!samples->functionals)
        return scaled;
    size_t outputs = ksv_outputs(samples), size = samples->count * outputs;
    scaled.y = ksv_alloc(scope, size, sizeof(double));
    scaled.trend = samples->trend ? ksv_alloc(scope, size, sizeof(double)) : NULL;
    for (size_t i = 0; i < size; i++) {
        double norm = ksv_functional_norm(kernel, samples, i / outputs);
        scaled.y[i] = samples->y[i] / norm;
        if (scaled.trend)
            scaled.trend[i] = samples->trend[i] / norm;
    }
    return scaled;
}

/* `along` holds each functional's component of u if it is a first derivative, with its sign. */
static double pair(const ksv_functional both[2], const double along[2], ksv_derivatives f,
                   double r2, double d) {
    size_t laplacians = (size_t)(both[0] == KSV_LAPLACIAN) + (both[1] == KSV_LAPLACIAN);
    if (both[0] > 0 && both[1] > 0)
        return along[0] * along[1] * f.second - (both[0] == both[1] ? f.first : 0);
    if (both[0] > 0 || both[1] > 0)
        return along[both[1] > 0] * (laplacians ? (d + 2) * f.second + f.third : f.first);
    return laplacians == 1 ? d * f.first + r2 * f.second
                           : d * (d + 2) * f.second + 2 * (d + 2) * f.third + f.fourth;
}

void ksv_differentiate_panel(const ksv_kernel *kernel, const ksv_samples *samples, size_t row,
                             const ksv_points *points, size_t first, const double *squares,
                             double *values) {
    const double *x = ksv_row(samples, row);
    const double norms[] = {1, unit_norm(kernel, KSV_DERIVATIVE(0), points->inputs),
                            unit_norm(kernel, KSV_LAPLACIAN, points->inputs)};
    for (size_t i = 0; i < KSV_PANEL && first + i < points->count; i++) {
        ksv_functional both[2] = {ksv_functional_of(samples, row),
                                  points->functionals ? points->functionals[first + i] : KSV_VALUE};
        if (both[0] == KSV_VALUE && both[1] == KSV_VALUE)
            continue;
        double along[2] = {0}, r2 = fmin(squares[i] / (kernel->sigma * kernel->sigma), KSV_LARGEST);
        for (size_t side = 0; side < 2; side++)
            if (both[side] > 0) {
                size_t k = (size_t)both[side] - 1;
                along[side] = (x[k] - *ksv_points_at(points, first + i, k)) /
                              (side ? -kernel->sigma : kernel->sigma);
            }
        values[i] =
            pair(both, along, derivatives_at(kernel, r2, values[i]), r2, (double)points->inputs) /
            (norms[ksv_functional_order(both[0])] * norms[ksv_functional_order(both[1])]);
    }
}
