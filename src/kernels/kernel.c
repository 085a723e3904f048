#include "kernels/kernel.h"

#include "numeric/select.h"

enum { SIGMA_SAMPLE = 256 };

const char *const ksv_kernel_names[] = {
    "gaussian", "matern12", "matern32", "matern52", "inverse_multiquadric", NULL};
const char *const ksv_kernel_formulas[] = {
    "exp(-r^2/2)", "exp(-r)", "(1 + sqrt(3) r) exp(-sqrt(3) r)",
    "(1 + sqrt(5) r + 5 r^2/3) exp(-sqrt(5) r)", "1/sqrt(1 + r^2)"};

const ksv_param ksv_smooth_kernel_param = {.name = "kernel",
                                           .type = KSV_CHOICE,
                                           .fallback = "gaussian",
                                           .help = "the kernel",
                                           .choices = ksv_kernel_names,
                                           .search = {.kind = KSV_EVERY_VALUE}};
const ksv_param ksv_rough_kernel_param = {.name = "kernel",
                                          .type = KSV_CHOICE,
                                          .fallback = "matern12",
                                          .help = "the kernel",
                                          .choices = ksv_kernel_names,
                                          .search = {.kind = KSV_EVERY_VALUE}};
const ksv_param ksv_sigma_param = {
    .name = "sigma",
    .type = KSV_REAL,
    KSV_AUTO_BY_DEFAULT,
    .help = "the kernel's length scale; auto is the median distance between training inputs",
    .min = KSV_NARROWEST,
    .search = {.kind = KSV_DISTANCE_RANGE, .from = 0.01, .to = 30}};

/* Over one random row from each of SIGMA_SAMPLE equal stretches, or the middle row of stretches of
 * equal weight. If most pairs coincide, the median of the others serves; if all do, any width gives
 * the same model. */
double ksv_median_distance(ksv_scope *parent, const ksv_samples *train, ksv_seed seed) {
    const ksv_loops *loops = ksv_loops_select(parent);
    ksv_scope *scope = ksv_scope_child(parent);
    double total = ksv_total_weight(train), passed = 0;
    size_t count = (size_t)fmin(fmax((double)train->count, round(total)), SIGMA_SAMPLE), pairs = 0,
           zeros = 0;
    double *squares = ksv_alloc(scope, count * count / 2 + KSV_PANEL, sizeof *squares);
    size_t picks[SIGMA_SAMPLE];
    ksv_random random = ksv_random_stream(seed, KSV_FOR_WIDTH, 0);
    for (size_t i = 0, row = 0; i < count && train->weights; picks[i++] = row)
        while (row + 1 < train->count &&
               passed + train->weights[row] <= ((double)i + 0.5) * total / (double)count)
            passed += train->weights[row++];
    for (size_t i = 0; i < count && !train->weights; i++) {
        size_t first = i * train->count / count, end = (i + 1) * train->count / count;
        picks[i] = first + ksv_random_below(&random, end - first);
    }
    ksv_samples sample = ksv_pick_rows(scope, train, picks, count);
    ksv_points points = ksv_points_new(scope, &sample, 0, count);
    for (size_t i = 0; i < count; pairs += i++)
        loops->distances(squares + pairs, points.panels, ksv_padded(i), train->inputs,
                         ksv_row(&sample, i));
    for (size_t i = 0; i < pairs; i++)
        zeros += squares[i] == 0;
    double median = 1;
    if (zeros < pairs) {
        size_t skipped = 2 * zeros >= pairs ? zeros : 0;
        median = (sqrt(ksv_select(squares, pairs, (skipped + pairs - 1) / 2)) +
                  sqrt(ksv_select(squares, pairs, (skipped + pairs) / 2))) /
                 2;
    }
    ksv_scope_free(scope);
    return fmax(median, KSV_NARROWEST);
}

ksv_kernel ksv_kernel_from(ksv_scope *scope, const ksv_settings *settings, const ksv_samples *train,
                           ksv_seed seed) {
    ksv_kernel kernel = {.kind = ksv_kernel_kind_of(settings),
                         .sigma = ksv_number(settings, "sigma"),
                         .loops = ksv_loops_select(scope)};
    if (isnan(kernel.sigma)) {
        if (train->count == 0)
            ksv_fail(scope, KSV_BAD_INPUT,
                     "sigma must be a number: there are no rows yet to choose it from");
        kernel.sigma = ksv_median_distance(scope, train, seed);
    }
    return kernel;
}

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

void ksv_kernel_apply(const ksv_kernel *kernel, double *squares, size_t count) {
    if (kernel->long_share > 0) {
        apply_both_parts(kernel, squares, count);
        return;
    }
    const ksv_loops *loops = kernel->loops;
    double scale = 1 / (kernel->sigma * kernel->sigma);
    switch (kernel->kind) {
    case KSV_GAUSSIAN:
        loops->gaussian(squares, count, scale / 2);
        break;
    case KSV_MATERN12:
        loops->matern(squares, count, scale, 0, 0);
        break;
    case KSV_MATERN32:
        loops->matern(squares, count, 3 * scale, 1, 0);
        break;
    case KSV_MATERN52:
        loops->matern(squares, count, 5 * scale, 1, 1.0 / 3);
        break;
    case KSV_INVERSE_MULTIQUADRIC:
        loops->inverse_root(squares, count, scale);
        break;
    }
}

double ksv_kernel_slopes(const ksv_kernel *kernel, double *squares, const double *values,
                         size_t count) {
    const double least_distance = 1e-6; /* matern12's slope, κ/r, has no limit at 0 */
    double scale = 1 / (kernel->sigma * kernel->sigma);
    switch (kernel->kind) {
    case KSV_MATERN12:
        kernel->loops->inverse_root(squares, count, scale / (least_distance * least_distance));
        for (size_t i = 0; i < count; i++)
            squares[i] *= values[i];
        return 1 / least_distance;
    case KSV_MATERN32:
        kernel->loops->matern(squares, count, 3 * scale, 0, 0);
        return 3;
    case KSV_MATERN52:
        kernel->loops->matern(squares, count, 5 * scale, 1, 0);
        return 5.0 / 3;
    default:
        for (size_t i = 0; i < count; i++)
            squares[i] = values[i] * (kernel->kind == KSV_GAUSSIAN ? 1 : values[i] * values[i]);
        return 1;
    }
}

void ksv_kernel_column(const ksv_kernel *kernel, const ksv_samples *samples, size_t row,
                       const ksv_points *points, size_t first, size_t count, double *out) {
    kernel->loops->distances(out, ksv_points_at(points, first, 0), ksv_padded(count),
                             points->inputs, ksv_row(samples, row));
    ksv_points_narrow(points, first, count, out);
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

double ksv_kernel_diagonal(const ksv_kernel *kernel, const ksv_samples *samples, size_t row) {
    (void)kernel, (void)samples, (void)row;
    return 1; /* every kernel here is normalised, and so is every functional */
}

size_t ksv_kernel_mixing_degrees(const ksv_kernel *kernel) {
    static const size_t degrees[] = {0, 1, 3, 5, 1};
    return degrees[kernel->kind];
}

/* A Matérn kernel's density is Student's t with 2ν degrees; 1/√(1 + r²) = E exp(−χ²₁·r²/2). */
double ksv_kernel_mixing_factor(const ksv_kernel *kernel, double chi_squared) {
    if (kernel->kind == KSV_GAUSSIAN)
        return 1;
    if (kernel->kind == KSV_INVERSE_MULTIQUADRIC)
        return sqrt(chi_squared);
    return sqrt((double)ksv_kernel_mixing_degrees(kernel) / chi_squared);
}
