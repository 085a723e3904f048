#include "tables/dialect.h"

#include "tables/sample.h"

/* NumPy writes its header as a comment. */
static const ksv_sample_row *
find_commented_header(const ksv_sample *self, const ksv_sample_row *data, ksv_sample_row *out) {
    ksv_splitter splitter = data->before;
    splitter.at = data->split.comment;
    bool is_header = splitter.at && ksv_sample_row_take(&splitter, out) &&
                     out->split.filled == self->filled && out->numbers == 0;
    return is_header ? out : NULL;
}

/* R, and at times pandas, write row names with no header cell above them. They are text, quoted, or
 * a count; but among whole numbers and commas, a count may be the first half of a decimal. */
static bool has_row_names(const ksv_sample *self, const ksv_sample_row *header,
                          const ksv_sample_row *data) {
    if (header->split.count + 1 != self->filled)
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

/* 1,234 may be a thousand, so it has no vote. A cell with the losing mark is read as text. */
char ksv_decimal_mark(ksv_splitter body, char otherwise) {
    size_t points = 0, commas = 0;
    if (otherwise == '.' &&
        (!strchr(body.at, ',') || (body.delimiter == ',' && !strchr(body.at, '"'))))
        return '.';
    while (points + commas < 10000 && ksv_split_row(&body))
        for (const ksv_span *cell = body.cells; cell < body.cells + body.filled; cell++) {
            const char *digits = cell->start + (*cell->start == '-'),
                       *mark = digits + strspn(digits, "0123456789");
            if (mark >= cell->end || isnan(ksv_number_in(*cell)))
                continue;
            bool may_be_thousands =
                cell->end - mark == 4 && mark > digits && mark - digits <= 3 && *digits != '0';
            points += *mark == '.' && !may_be_thousands;
            commas += *mark == ',' && !may_be_thousands;
        }
    return (char)(commas == points ? otherwise : commas > points ? ',' : '.');
}

bool ksv_has_data(ksv_scope *scope, const char *path, char *text) {
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_sample self = ksv_sample_take(brief, path, text);
    bool has_data = ksv_rows_above_data(&self) < self.count;
    if (self.count == 1 && strncmp(text, "0,1,2", 5) == 0)
        has_data = false; /* the next row tells whether this is pandas' header */
    if (self.count > 1 && self.usual > 1 && !self.rows[self.count - 1].split.follows_gap)
        has_data |= self.rows[self.count - 2].split.count == self.usual &&
                    self.rows[self.count - 1].split.count == self.usual; /* text alone */
    ksv_scope_free(brief);
    return has_data;
}

ksv_dialect ksv_dialect_of(ksv_scope *scope, const char *path, char *text) {
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_sample self = ksv_sample_take(brief, path, text);
    size_t first_data = ksv_rows_above_data(&self);
    if (first_data == self.count && self.count < 2)
        ksv_fail(scope, KSV_BAD_INPUT, "%s has no rows of data", path);
    if (first_data == self.count)
        first_data = 1; /* a table of text alone */

    ksv_sample_row commented;
    const ksv_sample_row *header = ksv_find_header(&self, first_data),
                         *data = header ? header + 1 : &self.rows[first_data];
    ksv_dialect dialect = {.delimiter = data->before.delimiter,
                           .width = self.filled,
                           .titles = (size_t)((header ? header : data) - self.rows),
                           .body = data->before};
    if (!header)
        header = find_commented_header(&self, data, &commented);
    if (header)
        take_names(scope, &dialect, &self, header, data);
    dialect.mark = ksv_decimal_mark(dialect.body, '.');
    dialect.body.scope = scope;
    dialect.body.is_lenient = false;
    ksv_scope_free(brief);
    return dialect;
}

static const char *describe(ksv_scope *scope, const ksv_dialect *dialect) {
    static const char delimiters[] = "\t;|, ";
    static const char *const words[] = {"tab", "semicolon", "bar", "comma", "space"};
    ksv_buffer text = ksv_buffer_new(scope);
    if (dialect->width > 1)
        ksv_buffer_print(&text, "%s-separated",
                         words[strchr(delimiters, dialect->delimiter) - delimiters]);
    else
        ksv_buffer_print(&text, "one value a line");
    ksv_buffer_print(&text, "%s, %s header%s", dialect->mark == ',' ? ", decimal commas" : "",
                     dialect->names ? "a" : "no",
                     dialect->indices ? ", an index column left out" : "");
    if (dialect->titles)
        ksv_buffer_print(&text, ", %zu title line%s left out", dialect->titles,
                         dialect->titles > 1 ? "s" : "");
    return text.data;
}

ksv_table *ksv_dialect_table(ksv_scope *scope, const ksv_dialect *dialect) {
    size_t columns = dialect->width - dialect->indices;
    ksv_table *table = ksv_alloc(scope, 1, sizeof *table);
    const char **names = dialect->names ? ksv_alloc(scope, columns, sizeof *names) : NULL;
    for (size_t i = 0; names && i < columns; i++)
        names[i] = *dialect->names[i] ? dialect->names[i] : ksv_format(scope, "%zu", i + 1);
    *table = (ksv_table){.columns = columns,
                         .names = names,
                         .source = dialect->body.path,
                         .form = describe(scope, dialect)};
    return table;
}

void ksv_dialect_add_row(const ksv_dialect *dialect, const ksv_splitter *split, ksv_scope *scope,
                         ksv_table *table) {
    if (split->count < dialect->width || split->filled > dialect->width)
        ksv_fail(scope, KSV_BAD_INPUT, "%s, line %zu is ragged: it has %zu cells, and the %s %zu",
                 split->path, split->line,
                 split->count < dialect->width ? split->count : split->filled,
                 dialect->names ? "header has" : "other rows have", dialect->width);
    ksv_table_add_row(scope, table, split->line);
    for (size_t column = 0; column < table->columns; column++)
        ksv_table_set(scope, table, column, split->cells[column + dialect->indices], dialect->mark);
}
