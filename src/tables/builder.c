#include "tables/builder.h"

ksv_table *ksv_numeric_table(ksv_scope *scope, const char *path, size_t rows, size_t columns) {
    if (columns > KSV_MOST_COLUMNS + 1 || rows > KSV_MOST_CELLS / columns)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s has %zu rows of %zu columns, past the limit of %zu columns or %zu cells", path,
                 rows, columns, KSV_MOST_COLUMNS, KSV_MOST_CELLS);
    size_t *lines = ksv_alloc(scope, rows, sizeof *lines);
    for (size_t i = 0; i < rows; i++)
        lines[i] = i + 1;
    ksv_table *table = ksv_alloc(scope, 1, sizeof *table);
    *table = (ksv_table){.rows = rows,
                         .columns = columns,
                         .numbers = ksv_alloc(scope, rows * columns, sizeof(double)),
                         .source = path,
                         .lines = lines};
    return table;
}

static const char **grow_texts(ksv_scope *scope, ksv_table *table) {
    const char **texts =
        ksv_grow(scope, (void *)table->texts, table->rows * table->columns, sizeof *texts);
    table->texts = texts;
    return texts;
}

void ksv_table_add_row(ksv_scope *scope, ksv_table *table, size_t line) {
    size_t *lines = ksv_grow(scope, (void *)table->lines, table->rows + 1, sizeof *lines);
    lines[table->rows++] = line;
    table->lines = lines;
    table->numbers =
        ksv_grow(scope, (void *)table->numbers, table->rows * table->columns, sizeof(double));
    if (table->texts)
        grow_texts(scope, table);
}

void ksv_table_set(ksv_scope *scope, ksv_table *table, size_t column, ksv_span span, char mark) {
    double *number = ksv_table_row(table, table->rows - 1) + column;
    if (ksv_span_number(span, mark, number))
        return;
    *number = NAN;
    if (!ksv_span_is_missing(span))
        grow_texts(scope, table)[number - table->numbers] = ksv_span_text(span);
}
