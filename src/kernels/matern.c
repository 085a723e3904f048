/* Matérn kernels of half-integer order ν are a polynomial in t = √(2ν)·r, times exp(−t). All have
 * random features. `matern12` takes only values, `matern32` first derivatives too, and `matern52`
 * every functional. */
#include "kernels/kernel.h"

static size_t order_of(const ksv_kernel *kernel) {
    return ksv_kernel_type_of(kernel)->smoothness; /* ν − ½ */
}

static double scale_of(const ksv_kernel *kernel) {
    return (double)(2 * order_of(kernel) + 1) * (1 / (kernel->sigma * kernel->sigma));
}

static void apply(const ksv_kernel *kernel, double *s, size_t count) {
    size_t order = order_of(kernel);
    kernel->loops->matern(s, count, scale_of(kernel), order > 0, order > 1 ? 1.0 / 3 : 0);
}

static double slopes(const ksv_kernel *kernel, double *s, const double *values, size_t count) {
    size_t order = order_of(kernel);
    if (order > 0) {
        kernel->loops->matern(s, count, scale_of(kernel), order > 1, 0);
        return order > 1 ? 5.0 / 3 : 3;
    }
    kernel->loops->inverse_root(s, count,
                                scale_of(kernel) / (KSV_LEAST_DISTANCE * KSV_LEAST_DISTANCE));
    for (size_t i = 0; i < count; i++)
        s[i] *= values[i];
    return 1 / KSV_LEAST_DISTANCE;
}

/* From the kernel's value, which spares a second exponential. */
static ksv_derivatives derivatives(const ksv_kernel *kernel, double r2, double value) {
    if (order_of(kernel) == 1) {
        double t = sqrt(3 * r2), decay = value / (1 + t);
        return (ksv_derivatives){.first = -3 * decay, .second = t > 0 ? 9 * decay / t : 0};
    }
    double t = sqrt(5 * r2), second = 25 * value / (3 + 3 * t + t * t);
    return (ksv_derivatives){-second * (1 + t) / 5, second, -t * second, t * (1 + t) * second};
}

/* The spectral density is Student's t with 2ν degrees of freedom. */
static double mixing(const ksv_kernel *kernel, double chi_squared) {
    return sqrt((double)ksv_kernel_type_of(kernel)->mixing_degrees / chi_squared);
}

static const char *code(ksv_scope *scope, const ksv_kernel *kernel) {
    static const char *const texts[] = {
        "value = exp(-sqrt(s)), first = 0, second = 0",
        "t = fmin(sqrt(3 * s), 1000), e = exp(-t), value = e * (1 + t), first = -3 * e, second = 0",
        ("t = fmin(sqrt(5 * s), 1000), e = exp(-t), value = e * (1 + t + t * t / 3),\n"
         "               first = -5 * e * (1 + t) / 3, second = 25 * e / 3")};
    (void)scope;
    return texts[order_of(kernel)];
}

#define MATERN(order, title, formula)                                                              \
    {                                                                                              \
        .about = {.name = (title), .summary = (formula)}, .apply = apply, .slopes = slopes,        \
        .slopes_need_values = (order) == 0, .derivatives = derivatives, .smoothness = (order),     \
        .mixing = mixing, .mixing_degrees = 2 * (order) + 1, .code = code                          \
    }

const ksv_kernel_type ksv_matern12_kernel = MATERN(0, "matern12", "exp(-r)");
const ksv_kernel_type ksv_matern32_kernel =
    MATERN(1, "matern32", "(1 + sqrt(3) r) exp(-sqrt(3) r)");
const ksv_kernel_type ksv_matern52_kernel =
    MATERN(2, "matern52", "(1 + sqrt(5) r + 5 r^2/3) exp(-sqrt(5) r)");
