/* What kind of values a column holds. */
#pragma once

#include "prepare/schema.h"

/* One column of a table, seen through the schema's markers. */
typedef struct {
    ksv_scope *scope;
    const ksv_schema *schema;
    const ksv_table *table;
    size_t index;
} ksv_column;

static inline ksv_cell ksv_column_cell(const ksv_column *column, size_t row) {
    return ksv_schema_cell(column->schema, column->table, row, column->index);
}

/* See prepare/levels.h. */
ksv_cell *ksv_column_levels(const ksv_column *column, size_t *count);
/* One of KSV_NUMERIC, KSV_CATEGORICAL, KSV_DATED, KSV_IDENTIFIER and KSV_EMPTY. A numeric column
 * may hold stray text, which the schema then refuses. With `is_wanted`, never an identifier. */
ksv_role ksv_column_type(const ksv_column *column, bool is_wanted);
/* Of a column that seems numeric. If its table declares it categorical, it is typed as text is, but
 * that a few levels need not repeat. */
ksv_role ksv_declared_type(const ksv_column *column);
bool ksv_holds_times(const ksv_column *column);
/* Whether most of its texts are durations, and not times of day, which a target never is. */
bool ksv_holds_durations(const ksv_column *column);
/* The order that reads the most cells: that of the settings or a time of day, if they give one; and
 * KSV_ANY_ORDER if several read as many. */
ksv_date_order ksv_column_date_order(const ksv_column *column, const ksv_settings *settings);
