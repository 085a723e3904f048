#include "prepare/gradients.h"

#include "base/sharding.h"
#include "prepare/values.h"

bool ksv_names_derivative(const ksv_schema *schema, size_t column) {
    const char *name = schema->columns[column], *mark = strstr(name, ":d:");
    const char *input = strncmp(name, "d:", 2) == 0 ? name + 2 : mark ? mark + 3 : NULL;
    return input && ksv_is_listed(schema->columns, input);
}

/* The one with the longest name that `name` ends with, or else holds. `count` if there is none. */
static size_t named_in(const ksv_schema *schema, const ksv_input *entries, size_t count,
                       const char *name, bool at_end) {
    size_t found = count, longest = 0, length = strlen(name);
    for (size_t k = 0; k < count; k++) {
        const char *own = schema->columns[entries[k].column];
        size_t size = strlen(own);
        if (size > longest && size < length &&
            (at_end ? ksv_equal(name + length - size, own) : strstr(name, own) != NULL)) {
            found = k;
            longest = size;
        }
    }
    return found;
}

static bool match_by_name(ksv_schema *schema) {
    for (size_t column = 0; schema->columns[column]; column++) {
        if (schema->roles[column] != KSV_GRADIENT)
            continue;
        const char *name = schema->columns[column];
        size_t input = named_in(schema, schema->inputs, schema->count, name, true),
               output = schema->outputs > 1
                            ? named_in(schema, schema->targets, schema->outputs, name, false)
                            : 0;
        if (!schema->has_header || input == schema->count || output == schema->outputs ||
            schema->gradient_columns[input * schema->outputs + output])
            return false;
        schema->gradient_columns[input * schema->outputs + output] = column + 1;
    }
    return true;
}

void ksv_match_gradients(ksv_scope *scope, ksv_schema *schema) {
    size_t size = schema->count * schema->outputs, count = 0;
    schema->gradient_columns = ksv_grow(scope, schema->gradient_columns, size, sizeof(size_t));
    if (match_by_name(schema)) {
        for (size_t i = 0; i < size; i++)
            if (!schema->gradient_columns[i] != !schema->gradient_columns[i - i % schema->outputs])
                ksv_fail(scope, KSV_BAD_INPUT,
                         "the derivative along '%.40s' must be given for every target or for none",
                         schema->columns[schema->inputs[i / schema->outputs].column]);
        return;
    }
    for (size_t column = 0; schema->columns[column]; column++)
        if (schema->roles[column] == KSV_GRADIENT && count++ < size)
            schema->gradient_columns[(count - 1) % schema->count * schema->outputs +
                                     (count - 1) / schema->count] = column + 1;
    if (count != size)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "there are %zu columns of derivatives; end each one's name with that of its "
                 "input, or give all %zu in the order of the inputs",
                 count, size);
}

/* Whether the row has all of them. */
static bool read_derivatives(ksv_faults *faults, const ksv_schema *schema, const size_t *places,
                             size_t row, size_t input, double *out) {
    for (size_t k = 0; k < schema->outputs; k++) {
        size_t column = schema->gradient_columns[input * schema->outputs + k];
        if (!column || places[column - 1] == KSV_ABSENT)
            return false;
        const ksv_source_cell source = {&(ksv_input){.column = column - 1},
                                        .place = places[column - 1]};
        if (isnan(out[k] = ksv_cell_value(faults, schema, &source, row, true)))
            return false;
    }
    return true;
}

void ksv_add_gradient_rows(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                           const size_t *places, ksv_encoded *rows) {
    ksv_faults faults = {.scope = scope, .table = table};
    size_t outputs = schema->outputs, most = rows->samples.count * (schema->count + 1), count = 0,
           *origins = ksv_alloc(scope, most, sizeof *origins);
    double *targets = ksv_alloc(scope, most, outputs * sizeof *targets);
    ksv_functional *functionals = ksv_alloc(scope, most, sizeof *functionals);
    for (size_t i = 0; i < rows->samples.count; i++) {
        memcpy(targets + count * outputs, ksv_targets(&rows->samples, i),
               outputs * sizeof *targets);
        origins[count++] = i;
        for (size_t k = 0; k < schema->count; k++)
            if (read_derivatives(&faults, schema, places, rows->rows[i], k,
                                 targets + count * outputs)) {
                functionals[count] = KSV_DERIVATIVE(k);
                origins[count++] = i;
            }
    }
    ksv_refuse_faults(&faults);
    rows->samples = ksv_pick_rows(scope, &rows->samples, origins, count);
    rows->samples.y = targets;
    rows->samples.functionals = functionals;
    for (size_t i = 0; i < count; i++)
        origins[i] = rows->rows[origins[i]];
    rows->rows = origins;
}
