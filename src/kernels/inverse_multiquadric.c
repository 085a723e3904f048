/* The inverse multiquadric is infinitely smooth, with a longer tail than the Gaussian. It has
 * random features, and takes every functional. */
#include "kernels/kernel.h"

static void apply(const ksv_kernel *kernel, double *s, size_t count) {
    kernel->loops->inverse_root(s, count, 1 / (kernel->sigma * kernel->sigma));
}

static double slopes(const ksv_kernel *kernel, double *s, const double *values, size_t count) {
    (void)kernel;
    for (size_t i = 0; i < count; i++)
        s[i] = values[i] * (values[i] * values[i]);
    return 1;
}

static ksv_derivatives derivatives(const ksv_kernel *kernel, double r2, double value) {
    (void)kernel;
    double w = value * value, second = 3 * w * w * value;
    return (ksv_derivatives){-w * value, second, -5 * (r2 * w) * second,
                             35 * (r2 * w) * (r2 * w) * second};
}

/* 1/√(1 + r²) = E exp(−χ²₁·r²/2) */
static double mixing(const ksv_kernel *kernel, double chi_squared) {
    (void)kernel;
    return sqrt(chi_squared);
}

static const char *code(ksv_scope *scope, const ksv_kernel *kernel) {
    (void)scope, (void)kernel;
    return "value = 1 / sqrt(1 + s), first = -value * value * value,\n"
           "               second = -3 * first * value * value";
}

const ksv_kernel_type ksv_inverse_multiquadric_kernel = {
    .about = {.name = "inverse_multiquadric", .summary = "1/sqrt(1 + r^2)"},
    .apply = apply,
    .slopes = slopes,
    .slopes_need_values = true,
    .derivatives = derivatives,
    .smoothness = 2,
    .mixing = mixing,
    .mixing_degrees = 1,
    .code = code};
