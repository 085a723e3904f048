#include "kernels/features.h"

#include "numeric/blas.h"

const ksv_param ksv_features_param = {.name = "features",
                                      .type = KSV_INTEGER,
                                      .fallback = "500",
                                      .help = "D, the length of the feature vector",
                                      .min = 1,
                                      .max = 1e7,
                                      .search = {.kind = KSV_SIZE}};

ksv_features *ksv_features_new(ksv_scope *scope, const ksv_settings *settings,
                               const ksv_kernel *kernel, size_t inputs, ksv_seed seed) {
    size_t count = ksv_integer(settings, "features");
    ksv_features *features = ksv_alloc(scope, 1, sizeof *features);
    *features = (ksv_features){
        .scope = scope,
        .loops = kernel->loops,
        .count = count,
        .inputs = inputs,
        .frequencies = ksv_alloc(scope, (inputs + 1) * ksv_padded(count), sizeof(double)),
        .extended = ksv_alloc(scope, (inputs + 1) * KSV_TILE, sizeof(double))};
    ksv_features_draw(features, settings, kernel, seed);
    return features;
}

ksv_features *ksv_features_linear(ksv_scope *scope, size_t inputs) {
    ksv_features *features = ksv_alloc(scope, 1, sizeof *features);
    *features = (ksv_features){.scope = scope, .count = inputs, .inputs = inputs};
    return features;
}

ksv_features ksv_features_borrow(ksv_scope *scope, const ksv_features *features, size_t rows) {
    ksv_features own = *features;
    own.scope = scope;
    own.extended = ksv_alloc(scope, rows * (features->inputs + 1), sizeof(double));
    return own;
}

/* With a 1 after each row, one product gives ωᵀx + b. */
static void extend(const ksv_features *features, const ksv_samples *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        double *row = features->extended + i * (rows->inputs + 1);
        memcpy(row, ksv_row(rows, i), rows->inputs * sizeof *row);
        row[rows->inputs] = 1;
    }
}

static double amplitude(const ksv_features *features) {
    return sqrt(2 / (double)features->count);
}

/* On a shallow product, dgemm would spend as long in clearing and packing as in multiplying. So the
 * vector loop takes the rows for which it gives the same bits. */
static void map_extended(const ksv_features *features, size_t rows, double *out) {
    size_t step = ksv_padded(features->count), depth = features->inputs + 1,
           paired = depth <= KSV_SHALLOW && ksv_blas_sums_in_order() ? rows - rows % 2 : 0;
    for (size_t first = 0; first < step && paired > 0; first += KSV_PANEL)
        features->loops->waves(&(ksv_product){.out = out + first,
                                              .terms = features->frequencies + first,
                                              .factors = features->extended,
                                              .depth = depth,
                                              .columns = paired,
                                              .out_step = step,
                                              .term_step = step,
                                              .factor_step = 1,
                                              .column_step = depth},
                               amplitude(features));
    if (paired == rows)
        return;
    out += paired * step;
    ksv_matrix_product(features->scope, out, step, step, rows - paired, depth,
                       (ksv_operand){.values = features->frequencies, .step = step},
                       (ksv_operand){.values = features->extended + paired * depth, .step = depth});
    features->loops->cosine(out, (rows - paired) * step, amplitude(features));
}

void ksv_features_by_row(const ksv_features *features, const ksv_samples *rows, double *out) {
    size_t step = ksv_padded(features->count);
    if (!features->frequencies) {
        for (size_t i = 0; i < rows->count; i++)
            memcpy(memset(out + i * step, 0, step * sizeof *out), ksv_row(rows, i),
                   rows->inputs * sizeof *out);
        return;
    }
    extend(features, rows);
    map_extended(features, rows->count, out);
    for (size_t i = 0; i < rows->count; i++, out += step)
        memset(out + features->count, 0, (step - features->count) * sizeof *out);
}

void ksv_features_by_feature(const ksv_features *features, const ksv_samples *rows, size_t first,
                             size_t count, double *out) {
    size_t step = ksv_padded(rows->count), depth = features->inputs + 1;
    if (!features->frequencies) {
        for (size_t i = 0; i < rows->count; i++)
            for (size_t k = 0; k < count; k++)
                out[k * step + i] = ksv_row(rows, i)[first + k];
        return;
    }
    extend(features, rows);
    ksv_matrix_product(
        features->scope, out, step, step, count, depth,
        (ksv_operand){.values = features->extended, .step = depth, .is_transposed = true},
        (ksv_operand){.values = features->frequencies + first,
                      .step = ksv_padded(features->count),
                      .is_transposed = true});
    features->loops->cosine(out, count * step, amplitude(features));
}
