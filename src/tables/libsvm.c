#include "tables/libsvm.h"

#include "tables/builder.h"

#include <stdlib.h>

enum { LINES_TO_RECOGNISE = 100 };

struct ksv_libsvm {
    ksv_scope *scope;
    const char *path, *form;
    size_t least, most; /* of the indices so far */
    const char **names;
    const ksv_reading *reading;
    const ksv_verbatim *verbatim;
};

/* A ranking file has the query's id after the target. It groups rows, and is no input. */
static size_t first_pair(const ksv_splitter *row) {
    return row->filled > 1 && ksv_starts_with(row->cells[1].start, "qid:") ? 2 : 1;
}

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
        if (first_pair(&lines) == 2)
            return true;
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
                 "%s is ambiguous: its second column could hold LIBSVM pairs or times of day; set "
                 "delimiter to space, or add a header line, if it is a plain table",
                 lines.path);
    return pairs > 0;
}

ksv_libsvm *ksv_libsvm_recognise(ksv_splitter *lines, const ksv_reading *reading) {
    ksv_splitter trial = *lines;
    trial.is_lenient = true;
    if (!is_libsvm(trial))
        return NULL;
    *lines = trial;
    ksv_libsvm *self = ksv_alloc(lines->scope, 1, sizeof *self);
    *self =
        (ksv_libsvm){.scope = lines->scope, .path = lines->path, .least = 1, .reading = reading};
    return self;
}

static size_t column_count(const ksv_libsvm *self) {
    return self->most + 2 - self->least;
}

/* Checks the rows, counts them, and widens the range of the indices. */
static size_t survey(ksv_libsvm *self, ksv_splitter lines, size_t cells, size_t width) {
    size_t rows = 0, index;
    for (double number; rows <= cells / ksv_max(width, column_count(self)) && ksv_split_row(&lines);
         rows++) {
        if (!ksv_span_number(lines.cells[0], '.', &number))
            ksv_fail(lines.scope, KSV_BAD_INPUT,
                     "%s, line %zu: a LIBSVM row must begin with one number, its target",
                     lines.path, lines.line);
        for (size_t i = first_pair(&lines), next = 0, count = cell_count(&lines); i < count;
             i++, next = index + 1) {
            if (!read_pair(lines.cells[i], &index, &number) || index < next)
                ksv_fail(lines.scope, KSV_BAD_INPUT,
                         "%s, line %zu, cell %zu: expected index:value, with the indices rising",
                         lines.path, lines.line, i + 1);
            if (index >= KSV_MOST_COLUMNS)
                ksv_fail(lines.scope, KSV_BAD_INPUT,
                         "%s, line %zu: the index %zu is past the limit of %zu columns", lines.path,
                         lines.line, index, KSV_MOST_COLUMNS);
            self->least = ksv_min(self->least, index);
            self->most = ksv_max(self->most, index);
        }
    }
    return rows;
}

static void name_columns(ksv_libsvm *self) {
    size_t columns = column_count(self);
    self->form = ksv_format(self->scope, "LIBSVM, indices from %zu", self->least);
    self->names = ksv_alloc(self->scope, columns, sizeof *self->names);
    for (size_t i = 0; i < columns; i++)
        self->names[i] =
            i + 1 < columns ? ksv_format(self->scope, "%zu", self->least + i) : "target";
    ksv_table head = ksv_libsvm_head(self);
    self->verbatim = ksv_verbatim_of(self->scope, self->reading, &head);
}

ksv_table ksv_libsvm_head(const ksv_libsvm *self) {
    return (ksv_table){.columns = column_count(self),
                       .names = self->names,
                       .is_sparse = true,
                       .source = self->path,
                       .form = self->form};
}

/* The number is the whole cell, or follows its colon. */
static void set_number(const ksv_libsvm *self, ksv_builder *builder, size_t row, size_t column,
                       ksv_span cell, double number) {
    char *colon = self->verbatim[column].numbers
                      ? memchr(cell.start, ':', (size_t)(cell.end - cell.start))
                      : NULL;
    cell.start = colon ? colon + 1 : cell.start;
    if (self->verbatim[column].numbers && !ksv_is_plain_number(cell))
        ksv_set_span(builder, row, column, number, cell);
    else
        ksv_table_row(builder->table, row)[column] = number;
}

ksv_table *ksv_libsvm_read(ksv_libsvm *self, ksv_splitter *lines, ksv_scope *scope, size_t cells,
                           size_t width) {
    ksv_splitter ahead = *lines;
    ahead.scope = scope;
    ahead.cells = NULL;
    size_t known = column_count(self), rows = survey(self, ahead, cells, width),
           columns = column_count(self), index;
    if (!self->names || columns > known)
        name_columns(self);
    ksv_table *table = ksv_numeric_table(scope, self->path, rows, columns);
    table->names = self->names;
    table->form = self->form;
    table->is_sparse = true;
    ksv_builder builder = {.scope = scope, .table = table};
    for (size_t row = 0; (row < rows || rows == 0) && ksv_split_row(lines); row++) {
        double number;
        ((size_t *)table->lines)[row] = lines->line;
        ksv_span_number(lines->cells[0], '.', &number);
        set_number(self, &builder, row, columns - 1, lines->cells[0], number);
        for (size_t i = first_pair(lines), count = cell_count(lines);
             i < count && read_pair(lines->cells[i], &index, &number); i++)
            set_number(self, &builder, row, index - self->least, lines->cells[i], number);
    }
    return table;
}
