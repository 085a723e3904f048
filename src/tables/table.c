#include "tables/table.h"

#include "system/hdf5.h"
#include "system/text_file.h"
#include "tables/dialect.h"
#include "tables/formats.h"

#define MOST_BYTES ((size_t)8 << 30)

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
    ksv_refuse_repeated_names(scope, table);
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
