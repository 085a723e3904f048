#include "io/table.h"

#include "io/dialect.h"
#include "io/files.h"

#include <stdlib.h>

#define MOST_BYTES ((size_t)8 << 30)
#define LONGEST_LINE ((size_t)8 << 20)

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
    char *start = text.data + (strncmp(text.data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    ksv_table *table = read_delimited(scope, path, start);
    refuse_repeated_names(scope, table);
    return table;
}

ksv_table *ksv_table_read(ksv_scope *scope, const char *path) {
    ksv_buffer text = ksv_read_all(scope, path, MOST_BYTES, LONGEST_LINE);
    ksv_table *table = ksv_table_parse(scope, path, text);
    if (!table->texts)
        ksv_release(text.data);
    return table;
}
