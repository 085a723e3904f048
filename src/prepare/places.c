/* Matches a table's columns to those that an encoding was made from. */
#include "prepare/encoding.h"
#include "prepare/names.h"

#include <stdlib.h>

static bool is_index(const char *name) {
    return !name[strspn(name, "0123456789")];
}

/* Without its target, a table for prediction has one column less. */
static void place_by_position(ksv_scope *scope, const ksv_encoding *encoding,
                              const ksv_table *table, bool needs_target, size_t *places) {
    size_t columns = ksv_name_count(encoding->columns), target = encoding->target.column;
    bool lacks_target = !needs_target && table->columns + 1 == columns &&
                        encoding->target.offset == 0 && !table->is_sparse;
    if (table->columns != columns && !lacks_target)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s has %zu columns and the training table %zu, and they cannot be matched by "
                 "name unless both have a header",
                 table->source, table->columns, columns);
    for (size_t column = 0; column < columns; column++)
        places[column] = !lacks_target || column < target ? column
                         : column == target               ? KSV_ABSENT
                                                          : column - 1;
}

/* Exact names come first, so that a and A stay two columns. */
static void place_by_name(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table,
                          size_t *places) {
    const char *const *names = encoding->columns;
    bool *is_taken = ksv_alloc(scope, table->columns + 1, sizeof *is_taken);
    for (size_t column = 0, next = 0; names[column]; column++) {
        size_t place =
            next < table->columns && ksv_equal(table->names[next], names[column]) ? next : 0;
        while (place < table->columns && !ksv_equal(table->names[place], names[column]))
            place++;
        next = place < table->columns ? place + 1 : next;
        is_taken[places[column] = place] = true;
    }
    for (size_t column = 0; names[column]; column++) {
        if (places[column] == table->columns && !table->is_sparse)
            is_taken[places[column] = ksv_find_respelt(scope, table->names, table->columns,
                                                       names[column], is_taken)] = true;
        places[column] = places[column] < table->columns ? places[column] : KSV_ABSENT;
    }
}

/* Rows to predict are values unless they say otherwise; rows to learn from must say. */
static void require_columns(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table,
                            const size_t *places, bool needs_target) {
    size_t target = encoding->target.column;
    ksv_names lacking = ksv_names_new(scope);
    for (size_t k = 0; k < encoding->count; k++)
        if (places[encoding->inputs[k].column] == KSV_ABSENT)
            ksv_names_add_new(&lacking, encoding->columns[encoding->inputs[k].column]);
    if (needs_target && places[target] == KSV_ABSENT)
        ksv_names_add_new(&lacking, encoding->columns[target]);
    if (encoding->functional_column && places[target] != KSV_ABSENT &&
        places[encoding->functional_column - 1] == KSV_ABSENT)
        ksv_names_add_new(&lacking, encoding->columns[encoding->functional_column - 1]);
    if (lacking.count > 0)
        ksv_fail(scope, KSV_BAD_INPUT, "%s lacks the column%s '%s'", table->source,
                 lacking.count > 1 ? "s" : "", ksv_join(scope, lacking.items, "', '"));
}

/* A model without a header calls its columns "1", "2", ..., and a table may do so too. */
static bool uses_column_numbers(ksv_scope *scope, const ksv_encoding *encoding,
                                const ksv_table *table, size_t columns) {
    bool *is_named = ksv_alloc(scope, columns, sizeof *is_named);
    for (size_t i = 0; i < table->columns; i++) {
        size_t number = is_index(table->names[i]) ? strtoull(table->names[i], NULL, 10) : 0;
        if (number < 1 || number > columns || *table->names[i] == '0')
            return false;
        is_named[number - 1] = true;
    }
    for (size_t k = 0; k < encoding->count; k++)
        if (!is_named[encoding->inputs[k].column])
            return false;
    return true;
}

size_t *ksv_place_columns(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table,
                          bool needs_target) {
    const char *const *names = encoding->columns;
    size_t columns = ksv_name_count(names), *places = ksv_alloc(scope, columns, sizeof *places);
    bool shares_names =
        table->names &&
        (encoding->has_header ||
         (!table->is_sparse && uses_column_numbers(scope, encoding, table, columns)));
    for (size_t column = 0; table->is_sparse && column < columns; column++)
        shares_names &=
            column + 1 < columns ? is_index(names[column]) : ksv_equal(names[column], "target");
    if (!shares_names) {
        place_by_position(scope, encoding, table, needs_target, places);
        return places;
    }
    if (table->is_sparse && ksv_equal(table->names[0], "0") && !ksv_equal(names[0], "0"))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s counts its indices from 0, and the training table from 1", table->source);
    place_by_name(scope, encoding, table, places);
    if (!table->is_sparse)
        require_columns(scope, encoding, table, places, needs_target);
    return places;
}
