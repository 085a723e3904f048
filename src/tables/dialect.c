#include "tables/dialect.h"

#include "prepare/names.h"
#include "tables/sample.h"

static bool is_unit_of(ksv_span name, ksv_span next) {
    int open = 0;
    for (const char *at = name.start; at < name.end; at++)
        open += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    return next.start == name.end + 1 && (open > 0 || *next.start == '(' || *next.start == '[');
}

static bool is_one_space_after(ksv_span name, ksv_span next) {
    return next.start == name.end + 1 && *name.end == ' ';
}

/* Where spaces separate, a name such as T (K) has been split. */
static void rejoin(ksv_splitter *names, bool (*belong_together)(ksv_span, ksv_span)) {
    size_t count = 1;
    for (size_t i = 1; i < names->count; i++)
        if (belong_together(names->cells[count - 1], names->cells[i]))
            names->cells[count - 1].end = names->cells[i].end;
        else
            names->cells[count++] = names->cells[i];
    names->count = names->filled = count;
}

/* NumPy and COMSOL write their headers as comments. */
static const ksv_sample_row *
find_commented_header(const ksv_sample *self, const ksv_sample_row *data, ksv_sample_row *out) {
    ksv_splitter splitter = data->before;
    splitter.at = data->split.comment;
    if (!splitter.at || !ksv_sample_row_take(&splitter, out) || out->split.follows_gap ||
        out->numbers > 0)
        return NULL;
    if (splitter.delimiter == ' ' && out->split.filled > self->filled)
        rejoin(&out->split, is_unit_of);
    if (splitter.delimiter == ' ' && out->split.filled > self->filled && self->filled > 1)
        rejoin(&out->split, is_one_space_after);
    return out->split.filled >= self->filled && out->split.filled <= self->usual ? out : NULL;
}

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
        ksv_span cell = split->cells[i - shift];
        char *copy = ksv_format(scope, "%.*s", (int)(cell.end - cell.start), cell.start);
        names[i] = ksv_span_text(
            (ksv_span){.start = copy, .end = copy + strlen(copy), .quote = cell.quote});
    }
    while (dialect->indices + 1 < dialect->width &&
           ((dialect->indices == 0 && !*names[0]) ||
            strncmp(names[dialect->indices], "Unnamed: 0", 10) == 0))
        dialect->indices++;
    dialect->names = names + dialect->indices;
}

/* If only a header is found, the rows may all begin with ids such as #1001. */
static ksv_sample take_sample(ksv_splitter lines, const ksv_reading *reading) {
    ksv_sample plain = ksv_sample_take(lines, reading);
    if (plain.count != 1 || plain.rows->numbers > 0)
        return plain;
    lines.has_marked_rows = true;
    ksv_sample marked = ksv_sample_take(lines, reading);
    return marked.count > 1 && marked.rows->numbers == 0 && marked.rows->split.count == marked.usual
               ? marked
               : plain;
}

bool ksv_has_data(ksv_splitter lines, const ksv_reading *reading) {
    lines.scope = ksv_scope_child(lines.scope);
    ksv_sample self = take_sample(lines, reading);
    bool has_data = ksv_rows_above_data(&self) < self.count;
    if (self.count == 1 && reading->header != KSV_GUESS_HEADER)
        has_data = reading->header == KSV_NO_HEADER && (has_data || reading->has_skip);
    else if (self.count == 1 && strncmp(lines.at, "0,1,2", 5) == 0)
        has_data = false; /* the next row tells whether this is pandas' header */
    ksv_scope_free(lines.scope);
    return has_data;
}

/* NULL if there is none among the rows. Sets `data` to the row that follows titles and header. */
static const ksv_sample_row *choose_header(const ksv_sample *self, const ksv_sample_row **data) {
    const ksv_reading *reading = self->reading;
    const ksv_sample_row *header = NULL, *end = self->rows + self->count;
    *data = self->rows;
    if (reading->header == KSV_NO_HEADER) {
        while (!reading->has_skip && *data < end && (*data)->split.count != self->usual)
            ++*data;
        return NULL;
    }
    size_t above = ksv_rows_above_data(self);
    if (above == self->count || reading->has_skip) /* a table of text alone has a header */
        above = ksv_min(above, 1);
    *data += above;
    if (above > 0)
        header = reading->has_skip || *data == end ? self->rows : ksv_find_header(self, above);
    ksv_sample_row commented;
    if (!header && reading->header == KSV_HAS_HEADER &&
        !find_commented_header(self, *data, &commented))
        header = *data;
    *data = header ? header + 1 : *data;
    return header;
}

/* A row's cells keep their places whatever the other rows fill. Without a model to tell, an empty
 * last cell in the only row is a target that is not known yet, or a stray delimiter. */
static size_t width_without_header(const ksv_sample *self, const ksv_sample_row *data,
                                   bool is_live) {
    const ksv_description *model = self->reading->model;
    if (model)
        return ksv_max(self->filled, ksv_min(self->usual, model->columns));
    if (is_live && data->split.count > data->split.filled)
        ksv_fail(data->split.scope, KSV_BAD_INPUT,
                 "%s, line %zu is ambiguous: its empty last cell could be the target, or no "
                 "column at all; begin with a header",
                 data->split.path, data->split.line);
    return self->filled;
}

/* Whether the first column may hold an id that begins as a comment does. */
static bool begins_with_ids(const ksv_sample *self, const ksv_dialect *dialect,
                            const ksv_sample_row *data) {
    const ksv_description *model = self->reading->model;
    for (const ksv_sample_row *r = data; r < self->rows + self->count; r++)
        if (ksv_is_text(r->split.cells[0]))
            return true;
    if (!dialect->names || dialect->indices > 0)
        return false;
    const char *name = dialect->names[0];
    if (ksv_is_identifier_name(name) || !model || !model->column_names)
        return ksv_is_identifier_name(name);
    ksv_scope *scope = self->rows->before.scope;
    return !ksv_is_among(scope, model->input_names, model->inputs, name) &&
           !ksv_is_among(scope, model->output_names, model->outputs, name);
}

ksv_dialect ksv_dialect_of(ksv_splitter lines, const ksv_reading *reading, bool is_live) {
    ksv_scope *scope = lines.scope, *brief = lines.scope = ksv_scope_child(scope);
    ksv_sample self = take_sample(lines, reading);
    const ksv_sample_row *data, *end = self.rows + self.count,
                                *header = self.count ? choose_header(&self, &data) : NULL;
    if (self.count == 0 || (data == end && !(header && ksv_has_known_name(&self, header))))
        ksv_fail(scope, KSV_BAD_INPUT, "%s has no rows of data", lines.path);
    ksv_dialect dialect = {.titles = (size_t)((header ? header : data) - self.rows),
                           .notation = {.mark = (char)(reading->mark ? reading->mark : '.'),
                                        .is_settled = reading->mark != 0},
                           .is_notation_fixed = reading->mark != 0};
    for (; header && data + 1 < end && ksv_is_units(&self, data); data++)
        dialect.units++;
    ksv_sample_row commented;
    if (!header && reading->header != KSV_NO_HEADER)
        header = find_commented_header(&self, data, &commented);
    if (header)
        take_names(scope, &dialect, &self, header, data);
    else
        dialect.width = width_without_header(&self, data, is_live);

    ksv_splitter *body = &dialect.body;
    *body = data->before;
    while (dialect.width == 1 && (!header || header == &commented) &&
           body->next_line < data->split.line)
        ksv_skip_line(body); /* blank lines above a bare column are no gaps */
    body->has_marked_rows = begins_with_ids(&self, &dialect, data);
    body->width = dialect.width;
    body->scope = scope;
    body->is_lenient = false;
    dialect.doubts_points =
        reading->doubts_points && (body->delimiter != ',' || dialect.width == 1);
    if (!reading->mark)
        dialect.notation = ksv_notation_of(*body, dialect.notation);
    ksv_scope_free(brief);
    return dialect;
}
