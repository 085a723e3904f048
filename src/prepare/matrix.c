/* Encodes rows that are numbers already: a matrix of raw inputs. */
#include "prepare/schema.h"

const char *const *ksv_raw_input_names(ksv_scope *scope, const ksv_schema *schema) {
    ksv_names names = ksv_names_new(scope);
    size_t now = ksv_span_of(schema);
    for (size_t k = 0; k < schema->count; k++) {
        const ksv_input *input = &schema->inputs[k];
        const char *name = schema->columns[input->column];
        if (ksv_begins_source(schema, k))
            ksv_names_add(&names, now > input->offset
                                      ? ksv_format(scope, "%s[t-%zu]", name, now - input->offset)
                                  : now ? ksv_format(scope, "%s[t]", name)
                                        : name);
    }
    return names.items;
}

ksv_schema *ksv_schema_of_matrix(ksv_scope *scope, const ksv_settings *settings,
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
    *ksv_setting(&own, "targets") =
        ksv_value_list(scope, ksv_param_named(own.component, "targets"), targets.items);
    ksv_schema *schema = ksv_schema_new(scope, &own, &table, NULL);
    ksv_release(numbers);
    if (ksv_name_count(ksv_raw_input_names(scope, schema)) != raw->inputs && raw->count > 0)
        ksv_fail(scope, KSV_BAD_INPUT, "a categorical column has no values, or too many");
    schema->is_isotropic |= ksv_highest_order(raw) == ksv_functional_order(KSV_LAPLACIAN);
    bool has_signs = raw->y != NULL;
    for (size_t i = 0; i < raw->count * ksv_outputs(raw) && has_signs; i++)
        has_signs = fabs(raw->y[i]) == 1;
    schema->keeps_targets = has_signs;
    return schema;
}

static bool is_plain(const ksv_input *input) {
    return !input->is_logged && input->kind == KSV_NUMBER;
}

static void check_functionals(ksv_scope *scope, const ksv_schema *schema, size_t order) {
    for (size_t k = 0; k < schema->count && order > 0; k++)
        if (!is_plain(&schema->inputs[k]))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "derivatives need a model with no logged or categorical input");
    if (order == ksv_functional_order(KSV_LAPLACIAN) && !schema->is_isotropic)
        ksv_fail(scope, KSV_BAD_INPUT, KSV_LAPLACIAN_NEEDS);
}

/* Whether the caller's own rows are encoded already. */
static bool needs_no_copy(const ksv_schema *schema, const ksv_samples *raw) {
    bool is_ready = schema->missing == KSV_MISSING_ERROR && schema->marker_count == 0;
    for (size_t k = 0; k < schema->count; k++)
        is_ready &= is_plain(&schema->inputs[k]);
    for (size_t i = 0; is_ready && i < raw->count * raw->inputs; i++)
        is_ready = fabs(raw->x[i]) <= KSV_LARGEST;
    return is_ready;
}

ksv_encoded ksv_encode_matrix(ksv_scope *scope, const ksv_schema *schema, const ksv_samples *given,
                              bool only_read) {
    ksv_samples raw = *given;
    raw.outputs = schema->outputs;
    if (!given->y || schema->classes > 2)
        raw.y = ksv_alloc(scope, raw.count, raw.outputs * sizeof(double));
    for (size_t i = 0; i < raw.count && given->y && schema->classes > 2; i++)
        ksv_set_class(ksv_targets(&raw, i), raw.outputs, given->y[i]);
    check_functionals(scope, schema, ksv_highest_order(&raw));
    if (only_read && needs_no_copy(schema, &raw))
        return (ksv_encoded){.samples = raw};
    bool allows_gaps = schema->missing != KSV_MISSING_ERROR;
    for (size_t i = 0; schema->marker_count == 0 && i < raw.count * raw.inputs; i++)
        if (isnan(raw.x[i]) ? !allows_gaps : fabs(raw.x[i]) > KSV_LARGEST)
            ksv_fail(scope, KSV_BAD_INPUT,
                     "row %zu, from 0, has an input that is not finite or is beyond 1e100%s",
                     i / raw.inputs,
                     isnan(raw.x[i]) ? "; if NaN marks a gap, set missing to fill, drop or mean"
                                     : "");
    ksv_table table = {
        .rows = raw.count, .columns = raw.inputs, .numbers = raw.x, .source = "the matrix"};
    ksv_encoded out = ksv_encode_raw_inputs(scope, schema, &table);
    for (size_t i = 0; i < out.samples.count; i++) {
        memcpy(ksv_targets(&out.samples, i), ksv_targets(&raw, out.rows[i]),
               raw.outputs * sizeof(double));
        ksv_set_functional(scope, &out.samples.functionals, out.samples.count, i,
                           ksv_functional_of(&raw, out.rows[i]));
    }
    return out;
}
