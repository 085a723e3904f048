/* Filling the tables that are read. Their arrays are const only to their users. */
#pragma once

#include "tables/splitter.h"

/* A table that a small file expands into may have this many cells. */
#define KSV_MOST_CELLS ((size_t)500000000)

/* Zeroed, with no names, and the rows placed by their numbers. */
ksv_table *ksv_numeric_table(ksv_scope *scope, const char *path, size_t rows, size_t columns);
/* Adds a row of zeros. */
void ksv_table_add_row(ksv_scope *scope, ksv_table *table, size_t line);

/* Sets cells, with copies of their texts. Those share pages, since a block of its own would dwarf
 * each. */
typedef struct {
    ksv_scope *scope;
    ksv_table *table;
    char *page;
    size_t page_bytes, room;
} ksv_builder;

void ksv_set_cell(ksv_builder *builder, size_t row, size_t column, ksv_cell cell);
/* The text, or the number's spelling, is that of the span. */
void ksv_set_span(ksv_builder *builder, size_t row, size_t column, double number, ksv_span span);

/* A copy of the rows of both, which know their lines. If the first is narrower, as an earlier block
 * of LIBSVM may be, its last column repeats. */
ksv_table *ksv_table_join(ksv_scope *scope, const ksv_table *first, const ksv_table *second);

/* The most rows of this width that make no more than so many cells: a power of two, and at least 1.
 */
size_t ksv_block_rows(size_t cells, size_t width);

static inline double *ksv_table_row(const ksv_table *table, size_t row) {
    return (double *)table->numbers + row * table->columns;
}
