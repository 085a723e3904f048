#include "io/table.h"

#include "io/dialect.h"
#include "io/files.h"
#include "io/formats.h"
#include "io/hdf5.h"

#include <stdlib.h>

#define MOST_BYTES ((size_t)8 << 30)

ksv_table *ksv_numeric_table(ksv_scope *scope, const char *path, size_t rows, size_t columns) {
    if (columns > KSV_MOST_COLUMNS + 1 || rows > KSV_MOST_CELLS / columns)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s has %zu rows of %zu columns, past the limit of %zu columns or %zu cells", path,
                 rows, columns, KSV_MOST_COLUMNS, KSV_MOST_CELLS);
    ksv_table *table = ksv_alloc(scope, 1, sizeof *table);
    *table = (ksv_table){path,
                         .rows = rows,
                         .columns = columns,
                         .names = ksv_alloc(scope, columns + 1, sizeof(char *)),
                         .numbers = ksv_alloc(scope, rows * columns, sizeof(double)),
                         .lines = ksv_alloc(scope, rows, sizeof(size_t))};
    for (size_t i = 0; i < columns; i++)
        table->names[i] = ksv_format(scope, "%zu", i + 1);
    for (size_t i = 0; i < rows; i++)
        table->lines[i] = i + 1;
    return table;
}

char *ksv_skip_byte_order_mark(char *text) {
    return text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
}

static ksv_table *read_delimited(ksv_scope *scope, const char *path, char *text) {
    ksv_dialect dialect = ksv_dialect_of(scope, path, text);
    ksv_table *table = ksv_dialect_table(scope, &dialect);
    while (ksv_split_row(&dialect.body))
        ksv_dialect_add_row(&dialect, &dialect.body, scope, table);
    if (dialect.body.comments)
        table->form = ksv_format(scope, "%s, %zu comment line%s", table->form,
                                 dialect.body.comments, dialect.body.comments > 1 ? "s" : "");
    return table;
}

static void refuse_repeated_names(ksv_scope *scope, const ksv_table *table) {
    const char **sorted = ksv_alloc(scope, table->columns, sizeof *sorted);
    memcpy(sorted, table->names, table->columns * sizeof *sorted);
    qsort(sorted, table->columns, sizeof *sorted, ksv_compare_names);
    for (size_t i = 1; i < table->columns; i++)
        if (ksv_equal(sorted[i - 1], sorted[i]))
            ksv_fail(scope, KSV_BAD_INPUT, "%s has two columns named '%.80s'; rename one",
                     table->path, sorted[i]);
    ksv_release(sorted);
}

ksv_table *ksv_table_parse(ksv_scope *scope, const char *path, ksv_buffer text) {
    if (strlen(text.data) != text.length)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s has NUL bytes, as UTF-16 text and spreadsheet workbooks do; save it as CSV in "
                 "UTF-8",
                 path);
    char *start = ksv_skip_byte_order_mark(text.data);
    ksv_table *table = ksv_read_arff(scope, path, start);
    table = table ? table : ksv_read_libsvm(scope, path, start);
    table = table ? table : read_delimited(scope, path, start);
    if (table->rows == 0)
        ksv_fail(scope, KSV_BAD_INPUT, "%s has no rows", path);
    refuse_repeated_names(scope, table);
    return table;
}

ksv_table *ksv_table_read(ksv_scope *scope, const char *path) {
    if (ksv_is_hdf5(path))
        return ksv_read_hdf5_matrix(scope, path);
    ksv_buffer text = ksv_read_all(scope, path, MOST_BYTES, KSV_LONGEST_LINE);
    ksv_table *table = ksv_table_parse(scope, path, text);
    if (!table->texts)
        ksv_release(text.data);
    return table;
}
