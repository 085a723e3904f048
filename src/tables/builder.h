/* Filling the tables that are read. Their arrays are const only to their users. */
#ifndef KSV_BUILDER_H
#define KSV_BUILDER_H

#include "tables/splitter.h"

/* A table that a small file expands into may have this many cells. */
#define KSV_MOST_CELLS ((size_t)500000000)

/* Zeroed, with no names, and the rows placed by their numbers. */
ksv_table *ksv_numeric_table(ksv_scope *scope, const char *path, size_t rows, size_t columns);
/* Adds a row of zeros. */
void ksv_table_add_row(ksv_scope *scope, ksv_table *table, size_t line);
/* Sets a cell of the last row. Text is borrowed from the span. */
void ksv_table_set(ksv_scope *scope, ksv_table *table, size_t column, ksv_span span, char mark);

static inline double *ksv_table_row(const ksv_table *table, size_t row) {
    return (double *)table->numbers + row * table->columns;
}

#endif
