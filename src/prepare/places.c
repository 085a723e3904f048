/* Matches a table's columns to those that a schema was made from. */
#include "prepare/names.h"
#include "prepare/schema.h"

#include <stdlib.h>

static bool is_index(const char *name) {
    return !name[strspn(name, "0123456789")];
}

/* A table for prediction may lack its targets, and then its weights too. */
static void place_by_position(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                              bool needs_target, size_t *places) {
    size_t columns = ksv_name_count(schema->columns);
    size_t lacking =
        needs_target || ksv_is_series(schema) || table->is_sparse ? 0 : columns - table->columns;
    bool lacks_weight = schema->weight_column && lacking == ksv_answer_width(schema) + 1,
         lacks_target = lacks_weight || lacking == ksv_answer_width(schema);
    if (table->columns != columns && !lacks_target)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s has %zu columns and the training table %zu, and they cannot be matched by "
                 "name unless both have a header",
                 table->source, table->columns, columns);
    for (size_t column = 0, next = 0; column < columns; column++)
        places[column] = (lacks_target && ksv_is_target(schema, column)) ||
                                 (lacks_weight && column + 1 == schema->weight_column)
                             ? KSV_ABSENT
                             : next++;
}

typedef struct {
    const char *name; /* first, for ksv_compare_names */
    size_t column;
} named_column;

static const char *as_written(ksv_scope *scope, const char *name) {
    (void)scope;
    return name;
}

/* Places the columns that have no place yet among those of the table that are not taken. */
static void match_names(ksv_scope *scope, const char *const *names, const ksv_table *table,
                        const char *(*spell)(ksv_scope *, const char *), size_t *places) {
    bool *is_taken = ksv_alloc(scope, table->columns, sizeof *is_taken);
    for (size_t column = 0; names[column]; column++)
        if (places[column] != KSV_ABSENT)
            is_taken[places[column]] = true;
    named_column *spare = ksv_alloc(scope, table->columns, sizeof *spare), *end = spare;
    for (size_t i = 0; i < table->columns; i++)
        if (!is_taken[i])
            *end++ = (named_column){.name = spell(scope, table->names[i]), .column = i};
    size_t count = (size_t)(end - spare);
    qsort(spare, count, sizeof *spare, ksv_compare_names);
    for (size_t column = 0; count > 0 && names[column]; column++) {
        if (places[column] != KSV_ABSENT)
            continue;
        const char *name = spell(scope, names[column]);
        const named_column *found = bsearch(&name, spare, count, sizeof *spare, ksv_compare_names);
        if (!found)
            continue;
        if (is_taken[found->column] || (found > spare && ksv_equal(found[-1].name, name)) ||
            (found + 1 < end && ksv_equal(found[1].name, name)))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "the column '%.80s' of %s is ambiguous: spell it as the training table does",
                     table->names[found->column], table->source);
        is_taken[places[column] = found->column] = true;
    }
}

/* Exact names come first, so that a and A stay two columns. */
static void place_by_name(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                          size_t *places) {
    const char *const *names = schema->columns;
    bool is_in_order = true;
    for (size_t column = 0; names[column]; column++) {
        places[column] = column < table->columns && ksv_equal(table->names[column], names[column])
                             ? column
                             : KSV_ABSENT;
        is_in_order &= places[column] == column || column >= table->columns;
    }
    if (is_in_order)
        return;
    match_names(scope, names, table, as_written, places);
    if (!table->is_sparse)
        match_names(scope, names, table, ksv_loose_name, places);
}

/* Rows to predict are values unless they say otherwise; rows to learn from must say. */
static void require_columns(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                            const size_t *places, bool needs_target) {
    ksv_names lacking = ksv_names_new(scope);
    for (size_t k = 0; k < schema->count; k++)
        if (places[schema->inputs[k].column] == KSV_ABSENT)
            ksv_names_add_new(&lacking, schema->columns[schema->inputs[k].column]);
    for (size_t k = 0; k < schema->outputs && needs_target; k++)
        if (places[schema->targets[k].column] == KSV_ABSENT)
            ksv_names_add_new(&lacking, schema->columns[schema->targets[k].column]);
    if (schema->functional_column && needs_target &&
        places[schema->functional_column - 1] == KSV_ABSENT)
        ksv_names_add_new(&lacking, schema->columns[schema->functional_column - 1]);
    if (lacking.count > 0)
        ksv_fail(scope, KSV_BAD_INPUT, "%s lacks the column%s '%s'", table->source,
                 lacking.count > 1 ? "s" : "", ksv_join(scope, lacking.items, "', '"));
}

/* A model without a header calls its columns "1", "2", ..., and a table may do so too. */
static bool uses_column_numbers(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                                size_t columns) {
    bool *is_named = ksv_alloc(scope, columns, sizeof *is_named);
    for (size_t i = 0; i < table->columns; i++) {
        size_t number = is_index(table->names[i]) ? strtoull(table->names[i], NULL, 10) : 0;
        if (number < 1 || number > columns || *table->names[i] == '0')
            return false;
        is_named[number - 1] = true;
    }
    for (size_t k = 0; k < schema->count; k++)
        if (!is_named[schema->inputs[k].column])
            return false;
    return true;
}

size_t *ksv_place_columns(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                          bool needs_target) {
    const char *const *names = schema->columns;
    size_t columns = ksv_name_count(names), *places = ksv_alloc(scope, columns, sizeof *places);
    bool shares_names =
        table->names && (schema->has_header ||
                         (!table->is_sparse && uses_column_numbers(scope, schema, table, columns)));
    for (size_t column = 0; table->is_sparse && column < columns; column++)
        shares_names &=
            column + 1 < columns ? is_index(names[column]) : ksv_equal(names[column], "target");
    if (!shares_names || !table->names) {
        place_by_position(scope, schema, table, needs_target, places);
        return places;
    }
    if (table->is_sparse && ksv_equal(table->names[0], "0") && !ksv_equal(names[0], "0"))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s counts its indices from 0, and the training table from 1", table->source);
    place_by_name(scope, schema, table, places);
    if (!table->is_sparse)
        require_columns(scope, schema, table, places, needs_target);
    return places;
}
