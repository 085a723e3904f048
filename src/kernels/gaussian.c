/* The Gaussian kernel is infinitely smooth. It has random features, and takes every functional. */
#include "kernels/kernel.h"

static void apply(const ksv_kernel *kernel, double *s, size_t count) {
    kernel->loops->gaussian(s, count, 1 / (kernel->sigma * kernel->sigma) / 2);
}

static double slopes(const ksv_kernel *kernel, double *s, const double *values, size_t count) {
    (void)kernel;
    memcpy(s, values, count * sizeof *s);
    return 1;
}

static ksv_derivatives derivatives(const ksv_kernel *kernel, double r2, double value) {
    (void)kernel;
    return (ksv_derivatives){-value, value, -r2 * value, r2 * r2 * value};
}

static double mixing(const ksv_kernel *kernel, double chi_squared) {
    (void)kernel, (void)chi_squared;
    return 1;
}

static const char *code(ksv_scope *scope, const ksv_kernel *kernel) {
    (void)scope, (void)kernel;
    return "value = exp(-s / 2), first = -value, second = value";
}

const ksv_kernel_type ksv_gaussian_kernel = {
    .about = {.name = "gaussian", .summary = "exp(-r^2/2)"},
    .apply = apply,
    .slopes = slopes,
    .slopes_need_values = true,
    .derivatives = derivatives,
    .smoothness = 2,
    .mixing = mixing,
    .code = code};
