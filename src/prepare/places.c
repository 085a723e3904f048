/* Matches a table's columns to those that an encoding was made from. */
#include "prepare/encoding.h"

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

static void require(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table,
                    const size_t *places, size_t column) {
    if (places[column] == KSV_ABSENT && !table->is_sparse)
        ksv_fail(scope, KSV_BAD_INPUT, "%s lacks the column '%s'", table->source,
                 encoding->columns[column]);
}

size_t *ksv_place_columns(ksv_scope *scope, const ksv_encoding *encoding, const ksv_table *table,
                          bool needs_target) {
    const char *const *names = encoding->columns;
    size_t columns = ksv_name_count(names), *places = ksv_alloc(scope, columns, sizeof *places);
    bool shares_names = encoding->has_header && table->names;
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
    for (size_t column = 0; column < columns; column++) {
        size_t place =
            column < table->columns && ksv_equal(table->names[column], names[column]) ? column : 0;
        while (place < table->columns && !ksv_equal(table->names[place], names[column]))
            place++;
        places[column] = place < table->columns ? place : KSV_ABSENT;
    }
    for (size_t k = 0; k < encoding->count; k++)
        require(scope, encoding, table, places, encoding->inputs[k].column);
    if (needs_target)
        require(scope, encoding, table, places, encoding->target.column);
    /* Rows to predict are values unless they say otherwise; rows to learn from must say. */
    if (encoding->functional_column && places[encoding->target.column] != KSV_ABSENT)
        require(scope, encoding, table, places, encoding->functional_column - 1);
    return places;
}
