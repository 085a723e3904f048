#include "kernels/features.h"

#include "numeric/blas.h"
#include "numeric/elementary.h"

const ksv_param ksv_features_param = {
    "features", KSV_INTEGER, "500", "D, the length of the feature vector", .min = 1, .max = 1e7};
const ksv_param ksv_map_param = {"map", KSV_CHOICE, "phase", "how the features are drawn",
                                 KSV_CHOICES("phase")};

/* A feature has a stream of its own, so a larger map begins with the smaller one. */
static void draw(ksv_features *features, const ksv_kernel *kernel, ksv_seed seed) {
    size_t step = ksv_padded(features->count);
    for (size_t j = 0; j < features->count; j++) {
        ksv_random random = ksv_random_stream(seed, KSV_FOR_FEATURES, j);
        features->frequencies[features->inputs * step + j] = 2 * KSV_PI * ksv_uniform(&random);
        double chi_squared = 0;
        for (size_t k = 0; k < ksv_kernel_mixing_degrees(kernel); k++) {
            double z = ksv_normal(&random);
            chi_squared += z * z;
        }
        double scale = ksv_kernel_mixing_factor(kernel, chi_squared) / kernel->sigma;
        for (size_t k = 0; k < features->inputs; k++)
            features->frequencies[k * step + j] = scale * ksv_normal(&random);
    }
}

ksv_features *ksv_features_new(ksv_scope *scope, const ksv_settings *settings,
                               const ksv_kernel *kernel, size_t inputs, ksv_seed seed) {
    size_t count = ksv_integer(settings, "features");
    ksv_features *features = ksv_alloc(scope, 1, sizeof *features);
    *features = (ksv_features){scope,
                               kernel->loops,
                               count,
                               inputs,
                               ksv_alloc(scope, (inputs + 1) * ksv_padded(count), sizeof(double)),
                               ksv_alloc(scope, (inputs + 1) * KSV_TILE, sizeof(double))};
    draw(features, kernel, seed);
    return features;
}

/* With a 1 after each row, one dgemm gives ωᵀx + b. */
static void extend(const ksv_features *features, const ksv_samples *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        double *row = features->extended + i * (rows->inputs + 1);
        memcpy(row, ksv_row(rows, i), rows->inputs * sizeof *row);
        row[rows->inputs] = 1;
    }
}

static void take_cosines(const ksv_features *features, double *angles, size_t count) {
    features->loops->cosine(angles, count, sqrt(2 / (double)features->count));
}

void ksv_features_by_row(const ksv_features *features, const ksv_samples *rows, double *out) {
    size_t step = ksv_padded(features->count), depth = features->inputs + 1;
    extend(features, rows);
    ksv_matrix_product(features->scope, out, step, step, rows->count, depth,
                       (ksv_operand){features->frequencies, step, false},
                       (ksv_operand){features->extended, depth, false});
    for (size_t i = 0; i < rows->count; i++, out += step) {
        take_cosines(features, out, step);
        memset(out + features->count, 0, (step - features->count) * sizeof *out);
    }
}

void ksv_features_by_feature(const ksv_features *features, const ksv_samples *rows, size_t first,
                             size_t count, double *out) {
    size_t step = ksv_padded(rows->count), depth = features->inputs + 1;
    extend(features, rows);
    ksv_matrix_product(
        features->scope, out, step, step, count, depth,
        (ksv_operand){features->extended, depth, true},
        (ksv_operand){features->frequencies + first, ksv_padded(features->count), true});
    take_cosines(features, out, count * step);
}
