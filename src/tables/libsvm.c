/* LIBSVM: a target, then index:value for each input that is not 0. A column is named by its index,
 * so files that count from 0 and from 1 both match their own test files. */
#include "tables/formats.h"
#include "tables/splitter.h"

#include <stdlib.h>

enum { LINES_TO_RECOGNISE = 100 };

/* The cells before a comment. */
static size_t cell_count(const ksv_splitter *row) {
    size_t count = 1;
    while (count < row->filled && *row->cells[count].start != '#')
        count++;
    return count;
}

static bool read_pair(ksv_span cell, size_t *index, double *value) {
    size_t digits = strspn(cell.start, "0123456789");
    if (digits == 0 || cell.start[digits] != ':' || cell.quote)
        return false;
    *index = strtoull(cell.start, NULL, 10);
    return ksv_span_number((ksv_span){.start = cell.start + digits + 1, .end = cell.end}, '.',
                           value);
}

static bool is_libsvm(ksv_splitter lines) {
    size_t index, pairs = 0, times = 0;
    double number;
    for (size_t i = 0; i < LINES_TO_RECOGNISE && ksv_split_row(&lines); i++) {
        if (!ksv_span_number(lines.cells[0], '.', &number))
            break;
        if (cell_count(&lines) == 1)
            continue;
        if (!read_pair(lines.cells[1], &index, &number))
            break;
        pairs++;
        times += index < 24 && number < 60 && lines.cells[1].end[-3] == ':' &&
                 (lines.filled == 2 || !read_pair(lines.cells[2], &index, &number));
    }
    if (pairs > 0 && times == pairs)
        ksv_fail(lines.scope, KSV_BAD_INPUT,
                 "%s is ambiguous: its second column could hold LIBSVM pairs or times of day; add "
                 "a header line if it is a plain table",
                 lines.path);
    return pairs > 0;
}

/* Checks every row, and counts the rows and the range of the indices. */
static size_t survey(ksv_splitter lines, size_t *least, size_t *most) {
    size_t rows = 0, index;
    for (double number; ksv_split_row(&lines); rows++) {
        if (!ksv_span_number(lines.cells[0], '.', &number))
            ksv_fail(lines.scope, KSV_BAD_INPUT,
                     "%s, line %zu: a LIBSVM row must begin with one number, its target",
                     lines.path, lines.line);
        for (size_t i = 1, next = 0, count = cell_count(&lines); i < count; i++, next = index + 1) {
            if (!read_pair(lines.cells[i], &index, &number) || index < next)
                ksv_fail(lines.scope, KSV_BAD_INPUT,
                         "%s, line %zu, cell %zu: expected index:value, with the indices rising",
                         lines.path, lines.line, i + 1);
            if (index >= KSV_MOST_COLUMNS)
                ksv_fail(lines.scope, KSV_BAD_INPUT,
                         "%s, line %zu: the index %zu is past the limit of %zu columns", lines.path,
                         lines.line, index, KSV_MOST_COLUMNS);
            *least = ksv_min(*least, index);
            *most = ksv_max(*most, index);
        }
    }
    return rows;
}

ksv_table *ksv_read_libsvm(ksv_scope *scope, const char *path, char *text) {
    ksv_splitter lines = ksv_splitter_new(scope, path, text, ' ');
    lines.is_lenient = true;
    if (!is_libsvm(lines))
        return NULL;
    size_t least = 1, most = 0, rows = survey(lines, &least, &most), columns = most - least + 2,
           index;
    ksv_table *table = ksv_numeric_table(scope, path, rows, columns);
    table->form = ksv_format(scope, "LIBSVM, indices from %zu", least);
    table->is_sparse = true;
    const char **names = ksv_alloc(scope, columns, sizeof *names);
    table->names = names;
    for (size_t i = 0; i < columns; i++)
        names[i] = i + 1 < columns ? ksv_format(scope, "%zu", least + i) : "target";
    for (size_t row = 0; ksv_split_row(&lines); row++) {
        double *numbers = ksv_table_row(table, row), number;
        ((size_t *)table->lines)[row] = lines.line;
        ksv_span_number(lines.cells[0], '.', &numbers[columns - 1]);
        for (size_t i = 1, count = cell_count(&lines);
             i < count && read_pair(lines.cells[i], &index, &number); i++)
            numbers[index - least] = number;
    }
    return table;
}
