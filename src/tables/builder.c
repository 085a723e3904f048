#include "tables/builder.h"

#include "tables/formulas.h"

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

void ksv_table_set(ksv_scope *scope, ksv_table *table, size_t column, ksv_span span,
                   double number) {
    ksv_table_row(table, table->rows - 1)[column] = number;
    if (isnan(number) && !ksv_span_is_missing(span))
        grow_texts(scope, table)[(table->rows - 1) * table->columns + column] =
            ksv_unguarded(ksv_span_text(span));
}

void ksv_table_own_row(ksv_scope *scope, ksv_table *table, size_t row) {
    for (size_t at = row * table->columns; table->texts && at < (row + 1) * table->columns; at++)
        if (table->texts[at])
            ((const char **)table->texts)[at] = ksv_copy(scope, table->texts[at]);
}

ksv_table ksv_without_spellings(ksv_scope *scope, const ksv_table *table) {
    size_t cells = table->texts ? table->rows * table->columns : 0;
    const char **texts = ksv_alloc(scope, cells, sizeof *texts);
    for (size_t i = 0; i < cells; i++)
        texts[i] = isnan(table->numbers[i]) ? table->texts[i] : NULL;
    ksv_table plain = *table;
    plain.texts = cells ? texts : NULL;
    return plain;
}

ksv_table *ksv_table_join(ksv_scope *scope, const ksv_table *first, const ksv_table *second) {
    ksv_table *table = ksv_alloc(scope, 1, sizeof *table);
    *table = (ksv_table){.columns = second->columns,
                         .names = second->names,
                         .is_categorical = second->is_categorical,
                         .is_sparse = second->is_sparse,
                         .source = second->source,
                         .form = second->form};
    for (size_t row = 0; row < first->rows + second->rows; row++) {
        const ksv_table *from = row < first->rows ? first : second;
        size_t own = row < first->rows ? row : row - first->rows;
        ksv_table_add_row(scope, table, from->lines[own]);
        for (size_t column = 0; column < table->columns; column++) {
            ksv_cell cell = ksv_cell_at(from, own, ksv_min(column, from->columns - 1));
            ksv_table_row(table, row)[column] = cell.number;
            if (cell.text)
                grow_texts(scope, table)[row * table->columns + column] =
                    ksv_copy(scope, cell.text);
        }
    }
    return table;
}

size_t ksv_block_rows(size_t cells, size_t width) {
    size_t rows = 1;
    while (rows <= cells / ksv_max(width, 1) / 2)
        rows *= 2;
    return rows;
}
