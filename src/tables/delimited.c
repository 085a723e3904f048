/* Makes a table of the rows that a dialect splits. */
#include "base/samples.h"
#include "tables/arff.h"
#include "tables/formulas.h"

static void count_lines(ksv_buffer *text, size_t count, const char *kind) {
    if (count)
        ksv_buffer_print(text, ", %zu %s line%s left out", count, kind, count > 1 ? "s" : "");
}

static const char *describe(ksv_scope *scope, const ksv_dialect *dialect) {
    ksv_buffer text = ksv_buffer_new(scope);
    ksv_buffer_print(&text, "%s%s, %s header%s",
                     dialect->width > 1 ? ksv_delimiter_text(scope, dialect->body.delimiter)
                                        : "one value a line",
                     dialect->notation.mark == ',' ? ", decimal commas" : "",
                     dialect->names ? "a" : "no",
                     dialect->indices ? ", an index column left out" : "");
    count_lines(&text, dialect->titles, "title");
    count_lines(&text, dialect->units, "unit");
    return text.data;
}

ksv_table ksv_dialect_head(ksv_scope *scope, const ksv_dialect *dialect) {
    size_t columns = dialect->width - dialect->indices;
    const char **names = dialect->names ? ksv_alloc(scope, columns, sizeof *names) : NULL;
    for (size_t i = 0; names && i < columns; i++)
        names[i] =
            *dialect->names[i] ? ksv_unguarded(dialect->names[i]) : ksv_format(scope, "%zu", i + 1);
    return (ksv_table){.columns = columns,
                       .names = names,
                       .is_categorical = dialect->is_categorical,
                       .source = dialect->body.path,
                       .form = dialect->body.is_arff ? "ARFF" : describe(scope, dialect)};
}

/* Where semicolons separate, points often group thousands, and 409 beside 1.498 suggests it. */
static void refuse_doubtful_point(ksv_dialect *self, size_t column, ksv_span cell, double number) {
    enum { GROUPED = 1, SMALL_WHOLE = 2 };
    const ksv_splitter *row = &self->body;
    if (!self->kinds)
        self->kinds = ksv_alloc(row->scope, self->width, 1);
    if (!isnan(number) && ksv_may_be_thousands(cell, '.'))
        self->kinds[column] |= GROUPED;
    else if (fabs(number) < 1000)
        self->kinds[column] |= SMALL_WHOLE;
    if ((self->kinds[column] | (self->doubts_points ? SMALL_WHOLE : 0)) == (GROUPED | SMALL_WHOLE))
        ksv_fail(
            row->scope, KSV_BAD_INPUT,
            "%s, line %zu is ambiguous: the points in column %zu could group thousands or mark "
            "decimals; set decimal to comma for thousands, or to point",
            row->path, row->line, column + 1);
}

/* A cell such as 1.498 means one thing throughout a file. */
static void watch_mark(ksv_dialect *self, ksv_span cell) {
    if (self->doubtful_mark && self->doubtful_mark != self->notation.mark)
        ksv_fail(self->body.scope, KSV_BAD_INPUT,
                 "%s is ambiguous: by line %zu its decimal mark has changed, so earlier cells such "
                 "as 1.498 or 1,498 may have been misread; set decimal to point or comma",
                 self->body.path, self->body.line);
    if (!self->doubtful_mark &&
        (ksv_may_be_thousands(cell, '.') || ksv_may_be_thousands(cell, ',')))
        self->doubtful_mark = self->notation.mark;
}

static void set_cell(ksv_dialect *self, ksv_builder *builder, size_t column, const ksv_span *cell,
                     double number) {
    const ksv_verbatim *kept = &self->verbatim[column];
    size_t row = builder->table->rows - 1, length = (size_t)(cell->end - cell->start);
    unsigned marker = isnan(number) ? ksv_marker_bit(cell->start, length) : 0;
    if (self->counts)
        ksv_count_cell(&self->counts[column], *cell, number);
    if (self->date_formats && self->date_formats[column] && length > 0 && !marker)
        ksv_set_arff_date(builder, &self->body, column, self->date_formats[column]);
    else if (marker          ? marker & (cell->quote ? kept->quoted : kept->bare)
             : isnan(number) ? length > 0
                             : kept->numbers && !ksv_is_plain_number(*cell))
        ksv_set_span(builder, row, column, number, *cell);
    else
        ksv_table_row(builder->table, row)[column] = number;
}

/* For the rows to come, unless the delimiter could be taken for part of a number. */
static void ask_for_numbers(ksv_splitter *rows, char mark) {
    bool is_safe = rows->delimiter != mark && !strchr("0123456789eE+-", rows->delimiter);
    rows->mark = mark;
    rows->numbers =
        is_safe ? ksv_grow(rows->scope, rows->numbers, rows->width, sizeof(double)) : NULL;
}

void ksv_dialect_add_row(ksv_dialect *self, ksv_builder *builder) {
    const ksv_splitter *row = &self->body;
    ksv_scope *scope = builder->scope;
    ksv_table *table = builder->table;
    double weight = row->is_arff ? ksv_take_arff_weight(&self->body) : 1;
    if (row->filled > 0 && (row->count < self->width || row->filled > self->width))
        ksv_fail(scope, KSV_BAD_INPUT, "%s, line %zu is ragged: it has %zu cells, and the %s %zu",
                 row->path, row->line, row->count < self->width ? row->count : row->filled,
                 self->names ? "header has" : "other rows have", self->width);
    ksv_table_add_row(scope, table, row->line);
    table->sample_weight =
        ksv_append_weight(scope, (double *)table->sample_weight, table->rows - 1, weight);
    const ksv_notation *notation = &self->notation;
    bool has_doubts = !notation->is_given && !notation->is_settled && notation->mark == '.' &&
                      (row->delimiter == ';' || self->doubts_points);
    bool has_numbers = row->numbers && row->mark == notation->mark && row->filled > 0;
    for (size_t column = 0; column < table->columns; column++) {
        size_t place = column + self->indices;
        const ksv_span *cell = &row->cells[row->filled ? place : 0];
        double number = has_numbers ? row->numbers[place] : NAN;
        if (isnan(number) && !ksv_cell_number(notation, *cell, place, &number))
            number = NAN;
        else if (self->watches_mark)
            watch_mark(self, *cell);
        if (has_doubts)
            refuse_doubtful_point(self, column, *cell, number);
        set_cell(self, builder, column, cell, number);
    }
    if (row->mark != notation->mark)
        ask_for_numbers(&self->body, notation->mark);
}
