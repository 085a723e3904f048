#include "tables/arff.h"

#include <strings.h>

static bool starts_with(const ksv_splitter *line, const char *keyword) {
    return (size_t)(line->cells[0].end - line->cells[0].start) == strlen(keyword) &&
           strncasecmp(line->cells[0].start, keyword, strlen(keyword)) == 0;
}

/* Its values follow in braces, perhaps with no space after its name. */
static bool is_nominal(const ksv_splitter *line) {
    ksv_span name = line->cells[1];
    const char *type = name.quote ? name.end + 1 : name.start + strcspn(name.start, "{ \t\r\n");
    return type[strspn(type, " \t")] == '{';
}

bool ksv_arff_dialect(ksv_splitter lines, ksv_dialect *out) {
    ksv_scope *scope = lines.scope;
    char *first = lines.at + strspn(lines.at, " \t\r\n");
    if (*first != '@' && *first != '%')
        return false;
    lines.is_arff = lines.is_lenient = true;
    if (!ksv_split_row(&lines) || !starts_with(&lines, "@relation"))
        return false;
    ksv_dialect dialect = {.notation = {.mark = '.'}};
    while (ksv_split_row(&lines) && starts_with(&lines, "@attribute") && lines.filled > 1 &&
           dialect.width < KSV_MOST_COLUMNS) {
        dialect.is_categorical = ksv_grow(scope, dialect.is_categorical, dialect.width + 1, 1);
        dialect.is_categorical[dialect.width] = (char)is_nominal(&lines);
        char *name = ksv_span_text(lines.cells[1]);
        name[lines.cells[1].quote ? strlen(name) : strcspn(name, "{")] = '\0';
        dialect.names = ksv_grow(scope, dialect.names, dialect.width + 2, sizeof(char *));
        dialect.names[dialect.width++] = ksv_format(scope, "%s", name);
    }
    if (lines.filled == 0 || !starts_with(&lines, "@data") || dialect.width == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s, line %zu: expected one of at most %zu @attribute lines, or @data", lines.path,
                 lines.line, KSV_MOST_COLUMNS);
    lines.delimiter = ',';
    lines.is_lenient = false;
    lines.width = dialect.width;
    lines.has_marked_rows = true;
    lines.most_texts = dialect.width;
    dialect.body = lines;
    *out = dialect;
    return true;
}
