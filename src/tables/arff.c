#include "tables/arff.h"

#include "tables/hints.h"

#include <strings.h>
#include <time.h>

static bool spells(ksv_span cell, const char *keyword) {
    return (size_t)(cell.end - cell.start) == strlen(keyword) &&
           strncasecmp(cell.start, keyword, strlen(keyword)) == 0;
}

/* The braces that list a nominal attribute's values, perhaps with no space after its name; else
 * NULL. */
static char *find_values(const ksv_splitter *line) {
    ksv_span name = line->cells[1];
    char *type = name.quote ? name.end + 1 : name.start + strcspn(name.start, "{ \t\r\n");
    type += strspn(type, " \t");
    return *type == '{' ? type : NULL;
}

static unsigned markers_among(const char *values) {
    unsigned markers = 0;
    for (const char *at = values; *at == '{' || *at == ',';) {
        const char *start = at + 1 + strspn(at + 1, " \t'\""),
                   *end = at = start + strcspn(start, ",}\r\n");
        while (end > start && strchr(" \t'\"", end[-1]))
            end--;
        markers |= ksv_marker_bit(start, (size_t)(end - start));
    }
    return markers;
}

/* From the pattern of Java's SimpleDateFormat. A letter that strptime lacks stays, and then matches
 * no cell. */
static const char *strptime_format(ksv_scope *scope, const char *pattern) {
    static const char letters[] = "yMdHhmsaEDZXz", codes[] = "YmdHIMSpajzzz";
    ksv_buffer format = ksv_buffer_new(scope);
    bool has_halves = strchr(pattern, 'a'); /* without which hh is a slip for HH */
    for (bool is_quoted = false; *pattern;) {
        const char *letter = is_quoted ? NULL : strchr(letters, *pattern);
        size_t count = letter ? strspn(pattern, (char[]){*letter, 0}) : 1;
        if (letter)
            ksv_buffer_print(&format, "%%%c",
                             *letter == 'y' && count == 2    ? 'y'
                             : *letter == 'M' && count > 2   ? 'b'
                             : *letter == 'h' && !has_halves ? 'H'
                                                             : codes[letter - letters]);
        else if (*pattern == '\'')
            is_quoted = !is_quoted;
        else
            ksv_buffer_print(&format, *pattern == '%' ? "%%%c" : "%c", *pattern);
        pattern += count;
    }
    return format.data;
}

static void add_attribute(ksv_dialect *self, const ksv_splitter *line, const ksv_reading *reading) {
    ksv_scope *scope = line->scope;
    size_t column = self->width++;
    self->names = ksv_grow(scope, self->names, self->width + 1, sizeof(char *));
    self->is_categorical = ksv_grow(scope, self->is_categorical, self->width, 1);
    self->declared_markers = ksv_grow(scope, self->declared_markers, self->width, sizeof(unsigned));
    self->date_formats = ksv_grow(scope, self->date_formats, self->width, sizeof(char *));
    char *name = ksv_span_copy(scope, line->cells[1]);
    name[line->cells[1].quote ? strlen(name) : strcspn(name, "{")] = '\0';
    self->names[column] = name;
    const char *values = find_values(line);
    self->is_categorical[column] = (char)(values != NULL);
    self->declared_markers[column] = values ? markers_among(values) : 0;
    if (line->filled > 3 && spells(line->cells[2], "date") &&
        !ksv_keeps_as_numbers(scope, reading, name))
        self->date_formats[column] = strptime_format(scope, ksv_span_copy(scope, line->cells[3]));
}

void ksv_set_arff_date(ksv_builder *builder, const ksv_splitter *row, size_t column,
                       const char *format) {
    char *text = ksv_span_copy(builder->scope, row->cells[column]), iso[64];
    struct tm date = {.tm_year = 70, .tm_mday = 1};
    const char *end = strptime(text, format, &date);
    bool has_zone = strstr(format, "%z") || strchr(format, 'Z'),
         fits = end && !*end && strftime(iso, sizeof iso, has_zone ? "%F %T%z" : "%F %T", &date);
    if (!fits && !isnan(ksv_number_in(row->cells[column])))
        ksv_fail(row->scope, KSV_BAD_INPUT,
                 "%s, line %zu: cannot read '%.40s' in the date format that attribute %zu "
                 "declares; write dates as 2001-12-31",
                 row->path, row->line, text, column + 1);
    ksv_set_cell(builder, builder->table->rows - 1, column, (ksv_cell){NAN, fits ? iso : text});
    ksv_release(text);
}

static bool is_in_braces(ksv_span cell) {
    return *cell.start == '{' && !cell.quote;
}

double ksv_take_arff_weight(ksv_splitter *row) {
    if (is_in_braces(row->cells[0]))
        ksv_fail(row->scope, KSV_BAD_INPUT,
                 "%s, line %zu is a sparse ARFF row; save the file dense, or as LIBSVM", row->path,
                 row->line);
    if (row->filled != row->width + 1 || !is_in_braces(row->cells[row->width]))
        return 1;
    ksv_span cell = ksv_span_trimmed(row->cells[--row->filled]);
    double weight;
    if (cell.end[-1] != '}' ||
        !ksv_span_number((ksv_span){.start = cell.start + 1, .end = cell.end - 1}, '.', &weight))
        ksv_fail(row->scope, KSV_BAD_INPUT,
                 "%s, line %zu: a weight is a number in braces, such as {2.5}", row->path,
                 row->line);
    return weight;
}

bool ksv_arff_dialect(ksv_splitter lines, const ksv_reading *reading, ksv_dialect *out) {
    ksv_scope *scope = lines.scope;
    char *first = lines.at + strspn(lines.at, " \t\r\n");
    if (*first != '@' && *first != '%')
        return false;
    lines.is_arff = lines.is_lenient = true;
    if (!ksv_split_row(&lines) || !spells(lines.cells[0], "@relation"))
        return false;
    ksv_dialect dialect = {.notation = {.mark = '.'}};
    while (ksv_split_row(&lines) && spells(lines.cells[0], "@attribute") && lines.filled > 1 &&
           dialect.width < KSV_MOST_COLUMNS)
        add_attribute(&dialect, &lines, reading);
    if (lines.filled == 0 || !spells(lines.cells[0], "@data") || dialect.width == 0)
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
