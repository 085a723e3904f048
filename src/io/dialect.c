#include "io/dialect.h"

enum { SAMPLE_ROWS = 200, SAMPLE_CELLS = 1000000 };

typedef struct {
    ksv_splitter before; /* about to split this row */
    ksv_splitter split;  /* with cells of its own */
    size_t numbers, texts;
} row;

typedef struct {
    row *rows;
    size_t count;
    size_t usual, filled; /* the commonest cell count; the most that such a row fills */
    bool is_numeric;      /* the later rows hold no text */
} sample;

/* NaN if the cell is not a number under either decimal mark. */
static double number_in(ksv_span cell) {
    double number;
    return ksv_span_number(cell, '.', &number) || ksv_span_number(cell, ',', &number) ? number
                                                                                      : NAN;
}

static bool is_text(ksv_span cell) {
    return isnan(number_in(cell)) && !ksv_span_is_missing(cell);
}

static bool take_row(ksv_splitter *splitter, row *out) {
    splitter->cells = NULL;
    *out = (row){*splitter};
    if (!ksv_split_row(splitter))
        return false;
    out->split = *splitter;
    for (size_t i = 0; i < splitter->count; i++) {
        out->numbers += isnan(number_in(splitter->cells[i])) ? 0 : 1;
        out->texts += is_text(splitter->cells[i]);
    }
    return true;
}

static void find_usual_width(sample *self) {
    size_t most_votes = 0;
    for (const row *r = self->rows; r < self->rows + self->count; r++) {
        size_t votes = 0;
        for (const row *other = self->rows; other < self->rows + self->count; other++)
            votes += other->split.count != r->split.count ? 0 : other->numbers ? 4 : 1;
        if (votes > most_votes || (votes == most_votes && r->split.count > self->usual)) {
            most_votes = votes;
            self->usual = r->split.count;
        }
    }
    self->is_numeric = true;
    for (size_t i = 0; i < self->count; i++) {
        if (self->rows[i].split.count == self->usual)
            self->filled = ksv_max(self->filled, self->rows[i].split.filled);
        self->is_numeric &= i < self->count / 2 || self->rows[i].texts == 0;
    }
}

static sample take_sample(ksv_scope *scope, const char *path, char *text, char delimiter) {
    ksv_splitter splitter = ksv_splitter_new(scope, path, text, delimiter);
    splitter.is_lenient = true;
    sample self = {ksv_alloc(scope, SAMPLE_ROWS, sizeof(row))};
    for (size_t cells = 0; self.count < SAMPLE_ROWS && cells < SAMPLE_CELLS &&
                           take_row(&splitter, &self.rows[self.count]);
         self.count++)
        cells += splitter.count;
    find_usual_width(&self);
    return self;
}

/* The first delimiter that gives several columns of numbers; else several columns of anything.
 * Spaces do not split text that has no numbers in it. */
static sample choose_delimiter(ksv_scope *scope, const char *path, char *text) {
    sample best = {0};
    int best_grade = -1;
    for (const char *delimiter = "\t;|, "; *delimiter && best_grade < 2; delimiter++) {
        sample tried = take_sample(scope, path, text, *delimiter);
        if (tried.count == 0)
            continue;
        int grade = tried.usual < 2 ? 0
                    : tried.is_numeric
                        ? 2
                        : *delimiter != ' ' || tried.rows[tried.count - 1].numbers > 0;
        if (grade > best_grade) {
            best = tried;
            best_grade = grade;
        }
    }
    return best;
}

static bool has_numbers_below(const sample *self, size_t index, size_t column) {
    for (const row *r = self->rows + index + 1; r < self->rows + self->count; r++)
        if (column < r->split.count && !isnan(number_in(r->split.cells[column])))
            return true;
    return false;
}

/* pandas names unnamed columns 0, 1, 2, ..., after an empty cell if it writes the index. */
static bool is_default_header(const sample *self, size_t index) {
    const ksv_splitter *split = &self->rows[index].split;
    size_t skipped = split->cells[0].start == split->cells[0].end;
    if (split->filled < 3 || index + 1 == self->count)
        return false;
    for (size_t i = skipped; i < split->filled; i++)
        if (number_in(split->cells[i]) != (double)(i - skipped) ||
            split->cells[i].end - split->cells[i].start > (i <= 10 ? 2 : 6))
            return false;
    const ksv_splitter *next = &self->rows[index + 1].split;
    for (size_t i = 0; i < next->filled && !skipped; i++)
        if (fmod(number_in(next->cells[i]), 1) != 0)
            return true;
    return skipped && !ksv_span_is_missing(next->cells[0]);
}

/* A header has text above columns of numbers. Numbers of its own are few, or rise as years do. */
static bool is_above_data(const sample *self, size_t index) {
    const row *r = &self->rows[index];
    if (r->texts == 0)
        return is_default_header(self, index);
    if (r->split.count != self->usual || r->numbers == 0)
        return r->numbers == 0 || r->numbers <= r->texts;
    size_t names = 0, rising = 0;
    double previous = -INFINITY;
    for (size_t i = 0; i < r->split.count; i++) {
        double number = number_in(r->split.cells[i]);
        names += is_text(r->split.cells[i]) && has_numbers_below(self, index, i);
        rising += number > previous && number == floor(number);
        previous = isnan(number) ? previous : number;
    }
    return names >= r->numbers || (names > 0 && rising == r->numbers && rising >= 3);
}

static bool fits_as_header(const sample *self, const row *r) {
    return r->split.filled + 1 >= self->filled && r->split.filled <= self->usual &&
           r->split.filled >= ksv_min(2, self->filled);
}

/* Of two like rows with no gap between them, the second is not passed over: it may be data. */
static const row *find_header(const sample *self, size_t first_data) {
    const row *header = NULL;
    for (const row *r = self->rows; r < self->rows + first_data; r++)
        if (fits_as_header(self, r) && (!header || r->split.follows_gap || self->filled == 1 ||
                                        r->split.filled > header->split.filled))
            header = r;
    const row *data = &self->rows[first_data];
    if (header || first_data == 0 || data->split.follows_gap || data->split.delimiter == ' ')
        return header;
    const ksv_splitter *above = &data[-1].split;
    bool may_be_decimals =
        above->count == 1 && self->usual == 2 && above->delimiter == ',' &&
        !memchr(data->before.at, '.', (size_t)(data->split.at - data->before.at));
    if (above->filled > 1 || may_be_decimals)
        ksv_fail(above->scope, KSV_BAD_INPUT,
                 "%s, line %zu has %zu cells, but the header on line %zu has %zu%s", above->path,
                 data->split.line, data->split.filled, above->line, above->filled,
                 above->delimiter == ',' && above->filled < self->filled
                     ? "; if the commas mark decimals, quote the numbers or save them with points"
                     : "");
    return NULL;
}

/* NumPy writes its header as a comment. */
static const row *find_commented_header(const sample *self, const row *data, row *out) {
    ksv_splitter splitter = data->before;
    splitter.at = data->split.comment;
    bool is_header = splitter.at && take_row(&splitter, out) && out->split.filled == self->filled &&
                     out->numbers == 0;
    return is_header ? out : NULL;
}

/* R writes row names with no header cell above them. They are text, quoted or whole numbers. */
static bool has_row_names(const sample *self, const row *header, const row *data) {
    if (header->split.count + 1 != self->filled)
        return false;
    for (const row *r = data; r < self->rows + self->count; r++) {
        ksv_span first = r->split.cells[0];
        if (!first.quote && !is_text(first) && number_in(first) != (double)(r - data + 1))
            return false;
    }
    return true;
}

static void take_names(ksv_scope *scope, ksv_dialect *dialect, const sample *self,
                       const row *header, const row *data) {
    const ksv_splitter *split = &header->split;
    size_t shift = has_row_names(self, header, data);
    dialect->width = ksv_min(ksv_max(self->filled, split->filled), split->count + shift);
    const char **names = ksv_alloc(scope, dialect->width + 1, sizeof *names);
    names[0] = "";
    for (size_t i = shift; i < dialect->width; i++) {
        ksv_span cell = split->cells[i - shift];
        char *copy = ksv_format(scope, "%.*s", (int)(cell.end - cell.start), cell.start);
        names[i] = ksv_span_text((ksv_span){copy, copy + strlen(copy), cell.quote});
    }
    dialect->has_index = dialect->width > 1 && (!*names[0] || ksv_equal(names[0], "Unnamed: 0"));
    dialect->names = names + dialect->has_index;
}

/* 1,234 may be a thousand, so it has no vote. A cell with the losing mark is read as text. */
char ksv_decimal_mark(ksv_splitter body) {
    size_t points = 0, commas = 0;
    if (!strchr(body.at, ',') || (body.delimiter == ',' && !strchr(body.at, '"')))
        return '.';
    while (points + commas < 10000 && ksv_split_row(&body))
        for (const ksv_span *cell = body.cells; cell < body.cells + body.filled; cell++) {
            const char *digits = cell->start + (*cell->start == '-'),
                       *mark = digits + strspn(digits, "0123456789");
            if (mark >= cell->end || isnan(number_in(*cell)))
                continue;
            bool may_be_thousands =
                cell->end - mark == 4 && mark > digits && mark - digits <= 3 && *digits != '0';
            points += *mark == '.' && !may_be_thousands;
            commas += *mark == ',' && !may_be_thousands;
        }
    return commas > points ? ',' : '.';
}

static size_t count_rows_above(const sample *self) {
    size_t count = 0;
    while (count < self->count && is_above_data(self, count))
        count++;
    return count;
}

bool ksv_has_data(ksv_scope *scope, const char *path, char *text) {
    ksv_scope *brief = ksv_scope_child(scope);
    sample self = choose_delimiter(brief, path, text);
    bool has_data = count_rows_above(&self) < self.count;
    ksv_scope_free(brief);
    return has_data;
}

ksv_dialect ksv_dialect_of(ksv_scope *scope, const char *path, char *text) {
    ksv_scope *brief = ksv_scope_child(scope);
    sample self = choose_delimiter(brief, path, text);
    size_t first_data = count_rows_above(&self);
    if (first_data == self.count && self.count < 2)
        ksv_fail(scope, KSV_BAD_INPUT, "%s has no rows of data", path);
    if (first_data == self.count)
        first_data = 1; /* a table of text alone */

    row commented;
    const row *header = find_header(&self, first_data),
              *data = header ? header + 1 : &self.rows[first_data];
    ksv_dialect dialect = {data->before.delimiter, .width = self.filled,
                           .titles = (size_t)((header ? header : data) - self.rows),
                           .body = data->before};
    if (!header)
        header = find_commented_header(&self, data, &commented);
    if (header)
        take_names(scope, &dialect, &self, header, data);
    dialect.mark = ksv_decimal_mark(dialect.body);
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
                     dialect->has_index ? ", an index column left out" : "");
    if (dialect->titles)
        ksv_buffer_print(&text, ", %zu title line%s left out", dialect->titles,
                         dialect->titles > 1 ? "s" : "");
    return text.data;
}

ksv_table *ksv_dialect_table(ksv_scope *scope, const ksv_dialect *dialect) {
    size_t columns = dialect->width - dialect->has_index;
    ksv_table *table = ksv_alloc(scope, 1, sizeof *table);
    *table = (ksv_table){dialect->body.path,
                         describe(scope, dialect),
                         0,
                         columns,
                         ksv_alloc(scope, columns + 1, sizeof(char *)),
                         dialect->names != NULL};
    for (size_t i = 0; i < columns; i++)
        table->names[i] = dialect->names && *dialect->names[i] ? dialect->names[i]
                                                               : ksv_format(scope, "%zu", i + 1);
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
        ksv_table_set(scope, table, column, split->cells[column + dialect->has_index],
                      dialect->mark);
}
