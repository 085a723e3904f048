/* The polynomial kernel spans only the polynomials of its `degree`, which other kernels ignore. So
 * `greedy` and `interpolation` need a `ridge` or a `refit_ridge` for any other target. It has no
 * random features, and takes only values.
 *
 * Its κ(x, x) grows with |x|, and a gradient filter is stable while μ·κ(x, x) is below 2. So
 * `sigma: auto` is the least that keeps κ(x, x) within 8 on the training rows. For such a kernel,
 * `coherence` bounds |κ(x, c)|/√(κ(x, x)·κ(c, c)). The learner `auto` refuses it, because that
 * finds its length scales by the kernel's derivative in r. */
#include "kernels/kernel.h"
#include "numeric/elementary.h"

static void raise_to(const ksv_kernel *kernel, size_t degree, double *s, size_t count) {
    kernel->loops->power(s, count, 1 / (kernel->sigma * kernel->sigma), degree);
}

static void apply(const ksv_kernel *kernel, double *s, size_t count) {
    raise_to(kernel, kernel->degree, s, count);
}

static double slopes(const ksv_kernel *kernel, double *s, const double *values, size_t count) {
    (void)values;
    raise_to(kernel, kernel->degree - 1, s, count);
    return (double)kernel->degree;
}

/* κ(x, x) is then at most 8, so the usual step of a gradient filter, 0.2, is stable. */
static double usual_sigma(const ksv_kernel *kernel, ksv_extent extent) {
    const double largest_diagonal = 8;
    double reach = ksv_exp(ksv_log(largest_diagonal) / (double)kernel->degree) - 1;
    return extent.largest_square > 0 ? sqrt(extent.largest_square / reach) : 1;
}

static const char *code(ksv_scope *scope, const ksv_kernel *kernel) {
    return ksv_format(scope, "value = pow(1 + s, %zu), first = 0, second = 0", kernel->degree);
}

const ksv_kernel_type ksv_polynomial_kernel = {
    .about = {.name = "polynomial", .summary = "(1 + x.x'/sigma^2)^degree"},
    .form = KSV_OF_PRODUCT,
    .takes_degree = true,
    .usual_sigma = usual_sigma,
    .apply = apply,
    .slopes = slopes,
    .code = code};
