/* Reading the cells of a table. */
#pragma once

#include "base/params.h"
#include "kernsieve/table.h"

#define KSV_MOST_COLUMNS ((size_t)100000)

/* A table whose cells are on disk has no `numbers`, and its `texts` only say whether it has any. It
 * is never copied or sliced. Going down its columns is fast, one by one or together. */
typedef struct ksv_paged_table {
    ksv_table table;
    ksv_cell (*cell)(const struct ksv_paged_table *self, size_t row, size_t column);
} ksv_paged_table;

/* From here on, doubles no longer tell all whole numbers apart. */
#define KSV_LONG_NUMBER 0x1p53

/* With a number's spelling, if the table has it. An empty text is a missing cell. */
static inline ksv_cell ksv_spelt_cell_at(const ksv_table *table, size_t row, size_t column) {
    if (!table->numbers)
        return ((const ksv_paged_table *)table)->cell((const ksv_paged_table *)table, row, column);
    size_t at = row * table->columns + column;
    const char *text = table->texts ? table->texts[at] : NULL;
    return (ksv_cell){text && !table->has_spellings ? NAN : table->numbers[at],
                      text && *text ? text : NULL};
}

static inline ksv_cell ksv_without_spelling(ksv_cell cell) {
    return (ksv_cell){cell.number, isnan(cell.number) ? cell.text : NULL};
}

static inline ksv_cell ksv_cell_at(const ksv_table *table, size_t row, size_t column) {
    return ksv_without_spelling(ksv_spelt_cell_at(table, row, column));
}

static inline bool ksv_cell_is_missing(ksv_cell cell) {
    return !cell.text && isnan(cell.number);
}

/* In a table without lines, the row's number from 1. */
static inline size_t ksv_line_of(const ksv_table *table, size_t row) {
    return table->lines ? table->lines[row] : row + 1;
}

/* So many of its rows from `first`, borrowed. */
static inline ksv_table ksv_table_slice(const ksv_table *table, size_t first, size_t count) {
    ksv_table slice = *table;
    slice.rows = count;
    slice.numbers += first * table->columns;
    slice.texts = table->texts ? table->texts + first * table->columns : NULL;
    slice.lines = table->lines ? table->lines + first : NULL;
    slice.sample_weight = table->sample_weight ? table->sample_weight + first : NULL;
    return slice;
}

/* Such as "air.csv, line 12". */
const char *ksv_row_place(ksv_scope *scope, const ksv_table *table, size_t row);
/* A copy that ends with NULL. Without a header, the names are "1", "2", ... */
const char **ksv_column_names(ksv_scope *scope, const ksv_table *table);
void ksv_refuse_repeated_names(ksv_scope *scope, const ksv_table *table);

/* Orders cells: numbers first, by value and then by spelling, and then texts. */
int ksv_cell_compare(const void *a, const void *b);
const char *ksv_cell_text(ksv_scope *scope, ksv_cell cell);
ksv_cell ksv_cell_copy(ksv_scope *scope, ksv_cell cell);

/* Sets of the usual markers of missing cells, such as ? and NaN, have a bit for each. */
enum { KSV_NA = 1, KSV_QUESTION_MARK = 2, KSV_ALL_MARKERS = 255 };
/* The bit of so many characters; 0 if they are no such marker. */
unsigned ksv_marker_bit(const char *text, size_t length);

static inline bool ksv_spells_gap(const char *text, size_t length) {
    return length == 0 || ksv_marker_bit(text, length);
}

/* Unless it is a category or class of its column. */
static inline bool ksv_is_gap(ksv_cell cell) {
    return cell.text ? ksv_spells_gap(cell.text, strlen(cell.text)) : isnan(cell.number);
}

/* A number if the text spells one, with this decimal mark; else a copy of the text. */
ksv_cell ksv_cell_parse(ksv_scope *scope, const char *text, char mark);
