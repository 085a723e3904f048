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

static char *copy_of(ksv_builder *self, const char *text, size_t length) {
    const size_t largest_page = 64 << 10;
    if (length >= self->room) {
        self->page_bytes = ksv_max(length + 1, ksv_min(2 * self->page_bytes + 64, largest_page));
        self->room = self->page_bytes;
        self->page = ksv_alloc(self->scope, self->room, 1);
    }
    self->room -= length + 1;
    return memcpy(self->page + self->room, text, length);
}

static void put(ksv_builder *self, size_t row, size_t column, ksv_cell cell) {
    ksv_table_row(self->table, row)[column] = cell.number;
    if (!cell.text)
        return;
    grow_texts(self->scope, self->table)[row * self->table->columns + column] = cell.text;
    self->table->has_spellings = true;
}

void ksv_set_cell(ksv_builder *self, size_t row, size_t column, ksv_cell cell) {
    cell.text = cell.text && *cell.text ? copy_of(self, cell.text, strlen(cell.text)) : NULL;
    put(self, row, column, cell);
}

void ksv_set_span(ksv_builder *self, size_t row, size_t column, double number, ksv_span span) {
    span = isnan(number) ? span : ksv_span_trimmed(span);
    size_t length = (size_t)(span.end - span.start);
    span.start = copy_of(self, span.start, length);
    span.end = span.start + length;
    put(self, row, column, (ksv_cell){number, ksv_unguarded(ksv_span_text(span))});
}

ksv_table *ksv_table_join(ksv_scope *scope, const ksv_table *first, const ksv_table *second) {
    ksv_table *table = ksv_alloc(scope, 1, sizeof *table);
    *table = (ksv_table){.columns = second->columns,
                         .names = second->names,
                         .is_categorical = second->is_categorical,
                         .is_sparse = second->is_sparse,
                         .source = second->source,
                         .form = second->form};
    ksv_builder builder = {.scope = scope, .table = table};
    for (size_t row = 0; row < first->rows + second->rows; row++) {
        const ksv_table *from = row < first->rows ? first : second;
        size_t own = row < first->rows ? row : row - first->rows;
        ksv_table_add_row(scope, table, from->lines[own]);
        for (size_t column = 0; column < table->columns; column++)
            ksv_set_cell(&builder, row, column,
                         ksv_spelt_cell_at(from, own, ksv_min(column, from->columns - 1)));
    }
    return table;
}

size_t ksv_block_rows(size_t cells, size_t width) {
    size_t rows = 1;
    while (rows <= cells / ksv_max(width, 1) / 2)
        rows *= 2;
    return rows;
}
