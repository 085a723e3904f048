/* Encodes rows that are numbers already: a matrix of raw inputs. */
#include "prepare/encoding.h"

const char *const *ksv_raw_input_names(ksv_scope *scope, const ksv_encoding *encoding) {
    ksv_names names = ksv_names_new(scope);
    size_t now = encoding->targets->offset;
    for (size_t k = 0; k < encoding->count; k++) {
        const ksv_input *input = &encoding->inputs[k];
        const char *name = encoding->columns[input->column];
        if (ksv_begins_source(encoding, k))
            ksv_names_add(&names, now > input->offset
                                      ? ksv_format(scope, "%s[t-%zu]", name, now - input->offset)
                                  : now ? ksv_format(scope, "%s[t]", name)
                                        : name);
    }
    return names.items;
}

ksv_encoding *ksv_encoding_of_matrix(ksv_scope *scope, const ksv_settings *settings,
                                     const ksv_samples *raw) {
    /* Only categories need the cells. The targets come as further columns. */
    size_t rows = ksv_setting(settings, "categorical")->is_set ? raw->count : 0,
           columns = raw->inputs + ksv_outputs(raw);
    double *numbers = ksv_alloc(scope, rows, columns * sizeof *numbers);
    for (size_t i = 0; i < rows; i++)
        memcpy(numbers + i * columns, ksv_row(raw, i), raw->inputs * sizeof *numbers);
    ksv_table table = {
        .rows = rows, .columns = columns, .numbers = numbers, .source = "the matrix"};
    ksv_settings own = ksv_settings_copy(scope, settings);
    ksv_names targets = ksv_names_new(scope);
    for (size_t column = raw->inputs; column < columns; column++)
        ksv_names_add(&targets, ksv_format(scope, "%zu", column + 1));
    *ksv_setting(&own, "targets") = ksv_value_list(
        scope, own.component->params[ksv_param_index(own.component, "targets")], targets.items);
    ksv_encoding *encoding = ksv_encoding_new(scope, &own, &table, NULL);
    ksv_release(numbers);
    if (ksv_name_count(ksv_raw_input_names(scope, encoding)) != raw->inputs && raw->count > 0)
        ksv_fail(scope, KSV_BAD_INPUT, "a categorical column has no values, or too many");
    encoding->is_isotropic |= ksv_highest_order(raw) == ksv_functional_order(KSV_LAPLACIAN);
    bool has_signs = raw->y != NULL;
    for (size_t i = 0; i < raw->count * ksv_outputs(raw) && has_signs; i++)
        has_signs = fabs(raw->y[i]) == 1;
    encoding->keeps_targets = has_signs;
    return encoding;
}

static bool is_plain(const ksv_input *input) {
    return !input->is_logged && input->kind == KSV_NUMBER;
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
    bool is_ready = !encoding->standardises && !encoding->fences &&
                    ksv_scaling_is_identity(encoding) && encoding->missing == KSV_MISSING_ERROR &&
                    encoding->marker_count == 0;
    for (size_t k = 0; k < encoding->count; k++)
        is_ready &= is_plain(&encoding->inputs[k]);
    for (size_t i = 0; is_ready && i < raw->count * raw->inputs; i++)
        is_ready = fabs(raw->x[i]) <= KSV_LARGEST;
    return is_ready;
}

ksv_encoded ksv_encode_matrix(ksv_scope *scope, const ksv_encoding *encoding,
                              const ksv_samples *given) {
    ksv_samples raw = *given;
    raw.outputs = encoding->outputs;
    if (!given->y || encoding->classes > 2)
        raw.y = ksv_alloc(scope, raw.count, raw.outputs * sizeof(double));
    for (size_t i = 0; i < raw.count && given->y && encoding->classes > 2; i++)
        ksv_set_class(ksv_targets(&raw, i), raw.outputs, given->y[i]);
    check_functionals(scope, encoding, ksv_highest_order(&raw));
    if (needs_no_copy(encoding, &raw))
        return (ksv_encoded){.samples = raw};
    bool allows_gaps = encoding->missing != KSV_MISSING_ERROR;
    for (size_t i = 0; encoding->marker_count == 0 && i < raw.count * raw.inputs; i++)
        if (isnan(raw.x[i]) ? !allows_gaps : fabs(raw.x[i]) > KSV_LARGEST)
            ksv_fail(scope, KSV_BAD_INPUT,
                     "row %zu, from 0, has an input that is not finite or is beyond 1e100%s",
                     i / raw.inputs,
                     isnan(raw.x[i]) ? "; if NaN marks a gap, set missing to fill, drop or mean"
                                     : "");
    ksv_table table = {
        .rows = raw.count, .columns = raw.inputs, .numbers = raw.x, .source = "the matrix"};
    ksv_encoded out = ksv_encode_raw_inputs(scope, encoding, &table);
    for (size_t i = 0; i < out.samples.count; i++) {
        memcpy(ksv_targets(&out.samples, i), ksv_targets(&raw, out.rows[i]),
               raw.outputs * sizeof(double));
        ksv_set_functional(scope, &out.samples.functionals, out.samples.count, i,
                           ksv_functional_of(&raw, out.rows[i]));
    }
    return out;
}
