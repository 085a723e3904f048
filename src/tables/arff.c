/* Weka's ARFF: declarations of the attributes, then comma-separated rows. */
#include "tables/dialect.h"
#include "tables/formats.h"

#include <strings.h>

static bool starts_with(const ksv_splitter *line, const char *keyword) {
    return (size_t)(line->cells[0].end - line->cells[0].start) == strlen(keyword) &&
           strncasecmp(line->cells[0].start, keyword, strlen(keyword)) == 0;
}

ksv_table *ksv_read_arff(ksv_scope *scope, const char *path, char *text) {
    char *first = text + strspn(text, " \t\r\n");
    if (*first != '@' && *first != '%')
        return NULL;
    ksv_splitter lines = ksv_splitter_new(scope, path, text, ' ');
    lines.has_apostrophes = lines.is_lenient = true;
    if (!ksv_split_row(&lines) || !starts_with(&lines, "@relation"))
        return NULL;
    ksv_dialect dialect = {.delimiter = ',', .mark = '.'};
    while (ksv_split_row(&lines) && starts_with(&lines, "@attribute") && lines.filled > 1 &&
           dialect.width < KSV_MOST_COLUMNS) {
        char *name = ksv_span_text(lines.cells[1]);
        name[lines.cells[1].quote ? strlen(name) : strcspn(name, "{")] = '\0';
        dialect.names = ksv_grow(scope, dialect.names, dialect.width + 2, sizeof(char *));
        dialect.names[dialect.width++] = ksv_format(scope, "%s", name);
    }
    if (lines.filled == 0 || !starts_with(&lines, "@data") || dialect.width == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s, line %zu: expected one of at most %zu @attribute lines, or @data", path,
                 lines.line, KSV_MOST_COLUMNS);
    lines.delimiter = ',';
    lines.is_lenient = false;
    dialect.body = lines;
    ksv_table *table = ksv_dialect_table(scope, &dialect);
    table->form = "ARFF";
    while (ksv_split_row(&lines)) {
        if (*lines.cells[0].start == '{' && !lines.cells[0].quote)
            ksv_fail(scope, KSV_BAD_INPUT,
                     "%s, line %zu is a sparse ARFF row; save the file dense, or as LIBSVM", path,
                     lines.line);
        ksv_dialect_add_row(&dialect, &lines, scope, table);
    }
    return table;
}
