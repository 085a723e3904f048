#include "tables/dialect.h"

#include "tables/clues.h"
#include "tables/marked_rows.h"

/* R, and at times pandas, write row names with no header cell above them. They are text, quoted, or
 * a count; but among whole numbers and commas, a count may be the first half of a decimal. */
static bool has_row_names(const ksv_sample *self, const ksv_sample_row *header,
                          const ksv_sample_row *data) {
    if (header->split.count + 1 != self->filled || data == self->rows + self->count)
        return false;
    bool may_be_decimals = header->split.delimiter == ',';
    for (const ksv_sample_row *r = data; r < self->rows + self->count; r++) {
        ksv_span first = r->split.cells[0];
        double start = ksv_number_in(first) - (double)(r - data);
        if (!first.quote && !ksv_is_text(first) && start != 0 && start != 1)
            return false;
        may_be_decimals &= !first.quote && r->texts == 0 &&
                           !memchr(r->before.at, '.', (size_t)(r->split.at - r->before.at));
    }
    return !may_be_decimals;
}

static void take_names(ksv_scope *scope, ksv_dialect *dialect, const ksv_sample *self,
                       const ksv_sample_row *header, const ksv_sample_row *data) {
    const ksv_splitter *split = &header->split;
    size_t shift = has_row_names(self, header, data);
    dialect->width = ksv_min(ksv_max(self->filled, split->filled), split->count + shift);
    const char **names = ksv_alloc(scope, dialect->width + 1, sizeof *names);
    names[0] = "";
    for (size_t i = shift; i < dialect->width; i++) {
        names[i] = ksv_span_copy(scope, split->cells[i - shift]);
    }
    while (dialect->indices + 1 < dialect->width &&
           ((dialect->indices == 0 && !*names[0]) ||
            ksv_starts_with(names[dialect->indices], "Unnamed: 0")))
        dialect->indices++;
    dialect->names = names + dialect->indices;
}

/* If only a header is found, the rows may all begin with ids such as #1001. */
static ksv_sample take_sample(ksv_splitter lines, const ksv_reading *reading) {
    lines.has_no_comments = reading->comments == KSV_NO_COMMENTS;
    ksv_sample plain = ksv_sample_take(lines, reading);
    bool may_be_bare = plain.count == 0 && reading->model && reading->model->text_inputs > 0;
    if (reading->comments != KSV_GUESS_COMMENTS ||
        (!may_be_bare && (plain.count != 1 || plain.rows->numbers > 0)))
        return plain;
    lines.has_marked_rows = true;
    lines.spaced_marks = reading->as_format_2 ? NULL : "%#";
    lines.most_texts = SIZE_MAX;
    ksv_sample marked = ksv_sample_take(lines, reading);
    const ksv_sample_row *first = marked.rows;
    if (may_be_bare)
        return marked.count > 0 && ksv_row_hint(&marked, first) == KSV_ITS_VALUES ? marked : plain;
    bool has_same_header = marked.count > 1 && first->split.line == plain.rows->split.line &&
                           first->numbers == 0 && first->split.count == marked.usual;
    return has_same_header ? marked : plain;
}

/* Until numbers come, a row of text could be a title or units; and a quoted cell may go on. */
static bool is_surely_data(const ksv_sample_row *row, const ksv_description *model) {
    return !ksv_has_open_quote(row) &&
           (row->numbers > 0 || (model && model->text_inputs == model->inputs));
}

bool ksv_has_data(ksv_splitter lines, const ksv_reading *reading, bool is_final) {
    lines.scope = ksv_scope_child(lines.scope);
    ksv_sample self = take_sample(lines, reading);
    bool has_data = ksv_rows_above_data(&self) < self.count &&
                    (is_final || is_surely_data(&self.rows[self.count - 1], reading->model));
    if (self.count == 1 && is_final && ksv_row_hint(&self, self.rows) == KSV_ITS_NAMES)
        has_data = true; /* empty rows may follow */
    else if (self.count == 1 && reading->header != KSV_GUESS_HEADER)
        has_data = reading->header == KSV_NO_HEADER && (has_data || reading->has_skip);
    else if (self.count == 1 && !is_final && ksv_starts_with(lines.at, "0,1,2"))
        has_data = false; /* the next row tells whether this is pandas' header */
    ksv_scope_free(lines.scope);
    return has_data;
}

typedef struct {
    size_t titles;
    bool has_header; /* as the row that follows them */
} layout;

static layout choose_layout(const ksv_sample *self) {
    const ksv_reading *reading = self->reading;
    size_t titles = 0;
    if (reading->header == KSV_NO_HEADER || self->count == 0) {
        while (!reading->has_skip && titles < self->count &&
               self->rows[titles].split.count != self->usual)
            titles++;
        return (layout){.titles = titles};
    }
    size_t above = ksv_rows_above_data(self);
    if (above == self->count || reading->has_skip) /* a table of text alone has a header */
        above = ksv_min(above, 1);
    if (above > 0 && (reading->has_skip || above == self->count))
        return (layout){.has_header = true};
    const ksv_sample_row *header = ksv_find_header(self, above);
    if (header)
        return (layout){.titles = (size_t)(header - self->rows), .has_header = true};
    ksv_sample_row commented;
    return (layout){.titles = above,
                    .has_header = reading->header == KSV_HAS_HEADER &&
                                  !ksv_find_commented_header(self, &self->rows[above], &commented)};
}

/* A row's cells keep their places whatever the other rows fill. Without a model to tell, an empty
 * last cell in the only row is a target that is not known yet, or a stray delimiter. */
static size_t width_without_header(const ksv_sample *self, bool is_live) {
    const ksv_description *model = self->reading->model;
    if (model)
        return ksv_max(self->filled, ksv_min(self->usual, model->columns));
    const ksv_sample_row *latest = &self->rows[self->count - 1];
    if (is_live && latest->split.count > latest->split.filled)
        ksv_fail(latest->split.scope, KSV_BAD_INPUT,
                 "%s, line %zu is ambiguous: its empty last cell could be the target, or no "
                 "column at all; begin with a header",
                 latest->split.path, latest->split.line);
    return self->filled;
}

static bool quotes_texts(const ksv_sample *self, const ksv_sample_row *data) {
    size_t quoted = 0, bare_texts = 0, bare = 0;
    for (const ksv_sample_row *r = data; r < self->rows + self->count; r++)
        for (const ksv_span *cell = r->split.cells; cell < r->split.cells + r->split.filled;
             cell++) {
            quoted +=
                cell->quote && /* and not because it must be */
                cell->start + strcspn(cell->start, (char[]){r->split.delimiter, '"', '\n', 0}) ==
                    cell->end;
            bare += !cell->quote;
            bare_texts += !cell->quote && ksv_is_word(*cell);
        }
    return quoted > 0 && bare > 0 && bare_texts == 0;
}

ksv_dialect ksv_dialect_of(ksv_splitter lines, const ksv_reading *reading, bool is_live) {
    ksv_scope *scope = lines.scope, *brief = lines.scope = ksv_scope_child(scope);
    ksv_sample self = take_sample(lines, reading);
    layout found = choose_layout(&self);
    const ksv_sample_row *header = self.rows + found.titles, *data = header + found.has_header,
                         *end = self.rows + self.count;
    if (data == end && !(found.has_header && ksv_row_hint(&self, header) == KSV_ITS_NAMES))
        ksv_fail(scope, KSV_BAD_INPUT, "%s has no rows of data", lines.path);
    ksv_dialect dialect = {.titles = found.titles,
                           .notation = {.mark = (char)(reading->mark ? reading->mark : '.'),
                                        .is_given = reading->mark != 0}};
    for (; found.has_header && data + 1 < end && ksv_is_units(&self, header, data); data++)
        dialect.units++;
    ksv_sample_row commented;
    bool is_commented = !found.has_header && reading->header != KSV_NO_HEADER &&
                        ksv_find_commented_header(&self, data, &commented);
    if (found.has_header || is_commented)
        take_names(scope, &dialect, &self, is_commented ? &commented : header, data);
    else
        dialect.width = width_without_header(&self, is_live);

    ksv_splitter *body = &dialect.body;
    *body = data->before;
    while (is_commented && body->at < data->split.comment)
        ksv_skip_line(body);
    while (!dialect.names && dialect.width == 1 && *body->at &&
           strchr("\r\n", body->at[strspn(body->at, " \t")]))
        ksv_skip_line(body); /* blank lines above a bare column are no gaps */
    body->width = dialect.width;
    ksv_expect_marked_rows(body, &self, data,
                           dialect.indices ? NULL
                           : dialect.names ? *dialect.names
                                           : "1",
                           dialect.names != NULL);
    dialect.quotes_texts = quotes_texts(&self, data);
    body->scope = scope;
    body->is_lenient = false;
    dialect.doubts_points =
        reading->doubts_points && (body->delimiter != ',' || dialect.width == 1);
    ksv_notation_learn(&dialect.notation, *body);
    ksv_scope_free(brief);
    return dialect;
}
