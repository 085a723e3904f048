/* Wendland's kernels are 0 from r = 1 on, though their zeros save no time or memory here. They are
 * named by their number 2k of continuous derivatives. Each has the least degree that is positive
 * definite in d inputs: with l = ⌊d/2⌋ + k + 1,
 *
 *     φ₀ = (1 − r)ˡ
 *     φ₁ = (1 − r)ˡ⁺¹·(1 + (l + 1)r)
 *     φ₂ = (1 − r)ˡ⁺²·(1 + (l + 2)r + (l + 1)(l + 3)r²/3)
 *
 * `sigma: auto` is l + k times the median distance, over 1, √3 or √5, which makes each like the
 * Matérn kernel of its smoothness. They have no random features. `wendland0` takes only values,
 * `wendland2` first derivatives too, and `wendland4` every functional. */

/* At the same l, −φₖ′/r is a multiple of φₖ₋₁ with l + k − 1 for l. */
#include "kernels/kernel.h"

typedef struct {
    double factor;
    size_t power;
    double linear, square;
} piece; /* factor·(1 − r)₊^power·(1 + linear·r + square·r²) */

static size_t order_of(const ksv_kernel *kernel) {
    return ksv_kernel_type_of(kernel)->smoothness; /* k */
}

static piece phi(size_t k, size_t l) {
    double n = (double)(l + k);
    return (piece){1, l + k, k > 0 ? n : 0, k > 1 ? (n * n - 1) / 3 : 0};
}

/* (−1/r · d/dr)^times of the kernel, for `times` up to k. */
static piece lowered(const ksv_kernel *kernel, size_t times) {
    size_t k = order_of(kernel), l = kernel->inputs / 2 + k + 1;
    piece result = phi(k - times, l);
    for (size_t j = k; j > k - times; j--)
        result.factor *= (double)((l + 2 * j - 1) * (l + 2 * j)) / (double)(2 * j - 1);
    return result;
}

static double evaluate(const ksv_kernel *kernel, piece f, double *s, size_t count) {
    kernel->loops->truncated_power(s, count, 1 / (kernel->sigma * kernel->sigma), f.power, f.linear,
                                   f.square);
    return f.factor;
}

static void apply(const ksv_kernel *kernel, double *s, size_t count) {
    evaluate(kernel, lowered(kernel, 0), s, count);
}

static double slopes(const ksv_kernel *kernel, double *s, const double *values, size_t count) {
    if (order_of(kernel) > 0)
        return evaluate(kernel, lowered(kernel, 1), s, count);
    for (size_t i = 0; i < count; i++) {
        double r = sqrt(s[i]) / kernel->sigma;
        s[i] = r < 1 ? values[i] / (1 - r) / fmax(r, KSV_LEAST_DISTANCE) : 0;
    }
    return (double)lowered(kernel, 0).power;
}

/* The value gives the power of 1 − r. */
static ksv_derivatives derivatives(const ksv_kernel *kernel, double r2, double value) {
    piece f = lowered(kernel, 0), g = lowered(kernel, 1);
    double r = sqrt(r2), rest = 1 - r;
    if (rest <= 0)
        return (ksv_derivatives){0};
    double power = value / (1 + f.linear * r + f.square * r2) / rest,
           first = -g.factor * power * (1 + g.linear * r);
    if (order_of(kernel) == 1)
        return (ksv_derivatives){first, r > 0 ? -first * (double)g.power / rest / r : 0, 0, 0};
    piece h = lowered(kernel, 2);
    double l = (double)h.power, second = h.factor * power / rest, third = -l * r * second / rest;
    return (ksv_derivatives){first, second, third, -third * (1 + (l - 1) * r / rest)};
}

/* For a high power n, (1 − r)ⁿ nears exp(−nr). So with this support it is like the Matérn kernel of
 * its smoothness, whose length scale is the median distance. */
static double usual_sigma(const ksv_kernel *kernel, ksv_extent extent) {
    return extent.median_distance * (double)lowered(kernel, 0).power /
           sqrt((double)(2 * order_of(kernel) + 1));
}

static const char *piece_code(ksv_scope *scope, const ksv_kernel *kernel, size_t times) {
    if (times > order_of(kernel))
        return "0";
    piece f = lowered(kernel, times);
    return ksv_format(scope, "%.17g * pow(1 - r, %zu) * (1 + r * (%.17g + r * %.17g))", f.factor,
                      f.power, f.linear, f.square);
}

static const char *code(ksv_scope *scope, const ksv_kernel *kernel) {
    return ksv_format(scope,
                      "r = fmin(sqrt(s), 1), value = %s,\n               first = -%s,\n            "
                      "   second = %s",
                      piece_code(scope, kernel, 0), piece_code(scope, kernel, 1),
                      piece_code(scope, kernel, 2));
}

#define WENDLAND(order, title, formula)                                                            \
    {                                                                                              \
        .about = {.name = (title), .summary = (formula)}, .usual_sigma = usual_sigma,              \
        .apply = apply, .slopes = slopes, .slopes_need_values = (order) == 0,                      \
        .derivatives = derivatives, .smoothness = (order), .code = code                            \
    }

const ksv_kernel_type ksv_wendland0_kernel =
    WENDLAND(0, "wendland0", "in the plane, (1 - r)^2 up to r = 1");
const ksv_kernel_type ksv_wendland2_kernel =
    WENDLAND(1, "wendland2", "in the plane, (1 - r)^4 (1 + 4 r) up to r = 1");
const ksv_kernel_type ksv_wendland4_kernel =
    WENDLAND(2, "wendland4", "in the plane, (1 - r)^6 (1 + 6 r + 35 r^2/3) up to r = 1");
