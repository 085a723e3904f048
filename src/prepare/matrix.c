/* Encodes rows that are numbers already: a matrix of raw inputs, or the values of a series. */
#include "prepare/encoding.h"

/* The inputs that come from one raw value, as the levels of a category do, lie side by side. */
static bool begins_raw_input(const ksv_encoding *encoding, size_t k) {
    const ksv_input *input = &encoding->inputs[k];
    return k == 0 || input->column != input[-1].column || input->offset != input[-1].offset;
}

const char *const *ksv_raw_input_names(ksv_scope *scope, const ksv_encoding *encoding) {
    ksv_names names = ksv_names_new(scope);
    for (size_t k = 0; k < encoding->count; k++)
        if (begins_raw_input(encoding, k))
            ksv_names_add(&names, encoding->columns[encoding->inputs[k].column]);
    return names.items;
}

ksv_encoding *ksv_encoding_of_matrix(ksv_scope *scope, const ksv_settings *settings,
                                     const ksv_samples *raw) {
    /* Only categories need the cells. The targets come as a further column. */
    size_t rows = ksv_setting(settings, "categorical")->is_set ? raw->count : 0,
           columns = raw->inputs + 1;
    double *numbers = ksv_alloc(scope, rows, columns * sizeof *numbers);
    for (size_t i = 0; i < rows; i++)
        memcpy(numbers + i * columns, ksv_row(raw, i), raw->inputs * sizeof *numbers);
    ksv_table table = {
        .rows = rows, .columns = columns, .numbers = numbers, .source = "the matrix"};
    ksv_encoding *encoding = ksv_encoding_new(scope, settings, &table, NULL);
    ksv_release(numbers);
    if (ksv_name_count(ksv_raw_input_names(scope, encoding)) != raw->inputs && raw->count > 0)
        ksv_fail(scope, KSV_BAD_INPUT, "a categorical column has no values");
    encoding->is_isotropic |= ksv_highest_order(raw) == ksv_functional_order(KSV_LAPLACIAN);
    bool has_signs = raw->y != NULL;
    for (size_t i = 0; i < raw->count && has_signs; i++)
        has_signs = fabs(raw->y[i]) == 1;
    encoding->keeps_targets = has_signs;
    return encoding;
}

static bool is_plain(const ksv_input *input) {
    return !input->is_logged && ksv_cell_is_missing(input->level);
}

static void check_functionals(ksv_scope *scope, const ksv_encoding *encoding, size_t order) {
    for (size_t k = 0; k < encoding->count && order > 0; k++)
        if (!is_plain(&encoding->inputs[k]) || encoding->inputs[k].scale == 0)
            ksv_fail(scope, KSV_BAD_INPUT,
                     "derivatives need a model with no logged, categorical or constant input");
    if (order == ksv_functional_order(KSV_LAPLACIAN) && !encoding->is_isotropic)
        ksv_fail(scope, KSV_BAD_INPUT, KSV_LAPLACIAN_NEEDS);
}

/* Whether the caller's own rows can serve: nothing would change them, now or when they are scaled.
 */
static bool needs_no_copy(const ksv_encoding *encoding, const ksv_samples *raw) {
    bool is_ready = !encoding->standardises && ksv_scaling_is_identity(encoding) &&
                    encoding->missing == KSV_MISSING_ERROR && ksv_cell_is_missing(encoding->marker);
    for (size_t k = 0; k < encoding->count; k++)
        is_ready &= is_plain(&encoding->inputs[k]);
    for (size_t i = 0; is_ready && i < raw->count * raw->inputs; i++)
        is_ready = fabs(raw->x[i]) <= KSV_LARGEST;
    return is_ready;
}

ksv_encoded ksv_encode_matrix(ksv_scope *scope, const ksv_encoding *encoding,
                              const ksv_samples *given) {
    ksv_samples raw = *given;
    raw.y = raw.y ? raw.y : ksv_alloc(scope, raw.count, sizeof(double));
    check_functionals(scope, encoding, ksv_highest_order(&raw));
    if (needs_no_copy(encoding, &raw))
        return (ksv_encoded){.samples = raw};
    size_t *places = ksv_alloc(scope, encoding->count, sizeof *places);
    for (size_t k = 1; k < encoding->count; k++)
        places[k] = places[k - 1] + begins_raw_input(encoding, k);
    ksv_table table = {
        .rows = raw.count, .columns = raw.inputs, .numbers = raw.x, .source = "the matrix"};
    ksv_encoded out = ksv_encode_placed(scope, encoding, &table, places);
    for (size_t i = 0; i < out.samples.count; i++) {
        out.samples.y[i] = raw.y[out.rows[i]];
        ksv_set_functional(scope, &out.samples.functionals, out.samples.count, i,
                           ksv_functional_of(&raw, out.rows[i]));
    }
    return out;
}

ksv_encoded ksv_embed(ksv_scope *scope, const ksv_encoding *encoding, const double *series,
                      size_t count) {
    ksv_encoded out = {ksv_samples_new(scope, count, encoding->count),
                       ksv_alloc(scope, count, sizeof(size_t))};
    size_t kept = 0;
    for (size_t row = 0; row < count; row++) {
        bool has_gap = false;
        for (size_t k = 0; k < encoding->count; k++) {
            ksv_row(&out.samples, kept)[k] = series[row + encoding->inputs[k].offset];
            has_gap |= isnan(ksv_row(&out.samples, kept)[k]);
        }
        out.rows[kept] = row;
        kept += !has_gap || encoding->missing == KSV_MISSING_MEAN;
    }
    out.samples.count = kept;
    return out;
}
