#include "kernels/kernel.h"

/* Part files store a tuned kernel's place here, so add to the end only. */
#define BUILT_IN(EACH)                                                                             \
    EACH(gaussian)                                                                                 \
    EACH(matern12)                                                                                 \
    EACH(matern32)                                                                                 \
    EACH(matern52)                                                                                 \
    EACH(inverse_multiquadric) EACH(wendland0) EACH(wendland2) EACH(wendland4) EACH(polynomial)

#define DECLARATION(name) extern const ksv_kernel_type ksv_##name##_kernel;
#define ADDRESS(name) &ksv_##name##_kernel,
#define NAME(name) #name,
BUILT_IN(DECLARATION)
const ksv_kernel_type *ksv_kernel_types[KSV_MOST_KERNELS + 1] = {BUILT_IN(ADDRESS)};
const char *ksv_kernel_names[KSV_MOST_KERNELS + 1] = {BUILT_IN(NAME)};

static void apply_both_parts(const ksv_kernel *kernel, double *squares, size_t count) {
    const ksv_kernel near = ksv_kernel_part(kernel, false), far = ksv_kernel_part(kernel, true);
    _Alignas(64) double others[KSV_TILE];
    for (size_t first = 0; first < count; first += KSV_TILE) {
        size_t size = ksv_min(KSV_TILE, count - first);
        ksv_kernel_apply(&far, memcpy(others, squares + first, size * sizeof *others), size);
        ksv_kernel_apply(&near, squares + first, size);
        kernel->loops->add_scaled(others, squares + first, size, -1);
        kernel->loops->add_scaled(squares + first, others, size, kernel->long_share);
    }
}

void ksv_kernel_apply(const ksv_kernel *kernel, double *s, size_t count) {
    (kernel->long_share > 0 ? apply_both_parts : ksv_kernel_type_of(kernel)->apply)(kernel, s,
                                                                                    count);
}

void ksv_kernel_arguments(const ksv_kernel *kernel, const double *x, const ksv_points *points,
                          size_t first, size_t count, double *out) {
    (ksv_is_radial(kernel) ? kernel->loops->distances : kernel->loops->products)(
        out, ksv_points_at(points, first, 0), ksv_padded(count), points->inputs, x);
    ksv_points_narrow(points, first, count, out);
}

/* The points go by parts that fit the first cache. */
void ksv_kernel_arguments_of_rows(const ksv_kernel *kernel, const ksv_samples *rows,
                                  const ksv_points *points, size_t first, size_t count,
                                  double *out) {
    const size_t cached_values = 2048;
    size_t part = KSV_PANEL * ksv_max(1, cached_values / KSV_PANEL / ksv_max(1, rows->inputs));
    for (size_t j = 0; j < count; j += part)
        for (size_t i = 0; i < rows->count; i++)
            ksv_kernel_arguments(kernel, ksv_row(rows, i), points, first + j,
                                 ksv_min(part, count - j), out + i * ksv_padded(count) + j);
}

static double value_at(const ksv_kernel *kernel, const double *x, const ksv_points *points,
                       size_t index) {
    ksv_kernel own = ksv_kernel_of_point(kernel, points, index);
    return ksv_kernel_type_of(kernel)->value(&own, x, ksv_points_at(points, index, 0), KSV_PANEL);
}

void ksv_kernel_column(const ksv_kernel *kernel, const ksv_samples *samples, size_t row,
                       const ksv_points *points, size_t first, size_t count, double *out) {
    if (ksv_kernel_type_of(kernel)->form == KSV_OF_POINTS) {
        for (size_t i = 0; i < ksv_padded(count); i++)
            out[i] = i < count ? value_at(kernel, ksv_row(samples, row), points, first + i) : 0;
        return;
    }
    ksv_kernel_arguments(kernel, ksv_row(samples, row), points, first, count, out);
    if (!points->functionals && ksv_functional_of(samples, row) == KSV_VALUE) {
        ksv_kernel_apply(kernel, out, ksv_padded(count));
        return;
    }
    for (size_t i = 0; i < count; i += KSV_PANEL) {
        double squares[KSV_PANEL];
        memcpy(squares, out + i, sizeof squares);
        ksv_kernel_apply(kernel, out + i, KSV_PANEL);
        ksv_differentiate_panel(kernel, samples, row, points, first + i, squares, out + i);
    }
}

static double argument(const ksv_kernel *kernel, const double *a, const double *b, size_t step) {
    double s = 0;
    bool is_radial = ksv_is_radial(kernel);
    for (size_t k = 0; k < kernel->inputs; k++, b += step)
        s += is_radial ? (a[k] - *b) * (a[k] - *b) : a[k] * *b;
    return s;
}

void ksv_kernel_arguments_among(const ksv_kernel *kernel, const double *x, const ksv_points *points,
                                const size_t *picks, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = argument(kernel, x, ksv_points_at(points, picks[i], 0), KSV_PANEL);
}

void ksv_kernel_among(const ksv_kernel *kernel, const double *x, const ksv_points *points,
                      const size_t *picks, size_t count, double *out) {
    if (ksv_kernel_type_of(kernel)->form == KSV_OF_POINTS) {
        for (size_t i = 0; i < count; i++)
            out[i] = value_at(kernel, x, points, picks[i]);
        return;
    }
    ksv_kernel_arguments_among(kernel, x, points, picks, count, out);
    ksv_kernel_apply(kernel, out, ksv_padded(count));
}

double ksv_kernel_between(const ksv_kernel *kernel, const double *a, const double *b) {
    const ksv_kernel_type *type = ksv_kernel_type_of(kernel);
    if (type->form == KSV_OF_POINTS)
        return type->value(kernel, a, b, 1);
    double panel[KSV_PANEL] = {argument(kernel, a, b, 1)};
    ksv_kernel_apply(kernel, panel, KSV_PANEL);
    return *panel;
}
