#include "tables/splitter.h"

#include "prepare/cells.h"
#include "tables/decimals.h"

#include <strings.h>

ksv_splitter ksv_splitter_new(ksv_scope *scope, const char *path, char *text, char delimiter) {
    return (ksv_splitter){
        .scope = scope, .path = path, .at = text, .next_line = 1, .delimiter = delimiter};
}

static bool ends_line(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}

static bool is_padding(const ksv_splitter *self, char c) {
    return c == ' ' || (c == '\t' && self->delimiter != '\t');
}

static bool ends_cell(const ksv_splitter *self, char c) {
    return c == self->delimiter || ends_line(c) || (self->delimiter == ' ' && c == '\t');
}

static char *skip_padding(const ksv_splitter *self, char *at) {
    while (is_padding(self, *at))
        at++;
    return at;
}

/* Python's csv module ends lines with \r\r\n on Windows, unless it is told not to. */
void ksv_skip_line(ksv_splitter *self) {
    if (!ends_line(*self->at))
        self->at += strcspn(self->at, "\r\n");
    const char *at = self->at;
    self->at += *at != '\r'                      ? *at != '\0'
                : at[1] == '\r' && at[2] == '\n' ? 3
                                                 : 1 + (at[1] == '\n');
    self->next_line++;
}

/* A spreadsheet's error values, such as #N/A and #DIV/0!, are cells, and so are colours. */
static bool is_comment(const char *line) {
    if (line[0] != '#')
        return line[0] == '%';
    if (strspn(line + 1, "0123456789abcdefABCDEF") == 6 && line[7] && strchr(",;|\t", line[7]))
        return false;
    size_t capitals = strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return capitals == 0 || !line[1 + capitals] || !strchr("/!?", line[1 + capitals]);
}

typedef enum { PLAIN, QUOTED, STILL_OPEN } quoting;

static bool begins_remark(const ksv_splitter *self, const char *at) {
    return self->is_arff && *at == '%';
}

static quoting take_quoted(ksv_splitter *self, ksv_span *cell) {
    char quote = *self->at, *end = self->at + 1;
    size_t lines = 0;
    for (; *end && !(end[0] == quote && end[1] != quote);
         end += 1 + (*end == quote || (self->is_arff && *end == '\\' && end[1])))
        lines += *end == '\n';
    if (!*end && self->goes_on && !self->is_lenient)
        return STILL_OPEN;
    char *after = !*end ? end : self->delimiter == ' ' ? end + 1 : skip_padding(self, end + 1);
    if (!*end || !(ends_cell(self, *after) || begins_remark(self, after))) {
        if (!self->is_lenient)
            ksv_fail(self->scope, KSV_BAD_INPUT,
                     "%s, line %zu: a quote opens cell %zu and does not close at its end",
                     self->path, self->next_line, self->count + 1);
        return PLAIN;
    }
    *cell =
        (ksv_span){.start = self->at + 1, .end = end, .quote = quote, .has_escapes = self->is_arff};
    self->at = after;
    self->next_line += lines;
    return QUOTED;
}

/* False if the cell goes on beyond the text. */
static bool take_cell(ksv_splitter *self, ksv_span *cell) {
    char *at = self->at = skip_padding(self, self->at);
    quoting found = *at == '"' || (*at == '\'' && self->is_arff) ? take_quoted(self, cell) : PLAIN;
    if (found != PLAIN)
        return found == QUOTED;
    *cell = (ksv_span){.start = at};
    while (!ends_cell(self, *at) &&
           !(begins_remark(self, at) && at > cell->start && is_padding(self, at[-1])))
        at++;
    cell->end = self->at = at;
    while (cell->end > cell->start && is_padding(self, cell->end[-1]))
        cell->end--;
    return true;
}

/* Takes a cell that is a number and nothing more, in one pass over its text. */
static bool take_number(ksv_splitter *self, const char *line_end, ksv_span *cell) {
    if (!self->numbers || self->count >= self->width)
        return false;
    double *number = &self->numbers[self->count];
    char *end = ksv_decimal_read(self->at, line_end, self->mark, number);
    if (!end || (*end != self->delimiter && end != line_end) ||
        end - self->at >= KSV_NUMBER_BYTES) {
        *number = NAN;
        return false;
    }
    *cell = (ksv_span){.start = self->at, .end = end};
    self->at = end;
    return true;
}

static bool take_cells(ksv_splitter *self) {
    enum { CELLS_AT_ONCE = 32 };
    const char *line_end = self->at + strcspn(self->at, "\r\n");
    for (self->count = self->filled = 0;; self->at += self->delimiter != ' ') {
        if (self->count > KSV_MOST_COLUMNS)
            ksv_fail(self->scope, KSV_BAD_INPUT,
                     "%s, line %zu has more than the limit of %zu columns", self->path, self->line,
                     KSV_MOST_COLUMNS);
        if (self->count % CELLS_AT_ONCE == 0)
            self->cells =
                ksv_grow(self->scope, self->cells, self->count + CELLS_AT_ONCE, sizeof(ksv_span));
        ksv_span *cell = &self->cells[self->count];
        if (!take_number(self, line_end, cell) && !take_cell(self, cell))
            return false;
        self->count++;
        if (cell->end > cell->start)
            self->filled = self->count;
        self->at = skip_padding(self, self->at);
        if (ends_line(*self->at) || begins_remark(self, self->at))
            break;
    }
    self->filled |=
        self->count == 1 && self->cells[0].quote; /* how a lone missing cell is written */
    return true;
}

/* A sentence has a space after each comma, where a row seldom has. */
static bool is_sentence(const ksv_splitter *row, size_t numbers) {
    return (numbers == 0 && (row->count < 2 || row->most_texts != row->width)) ||
           (row->count > 1 && ksv_is_padded(row) && (numbers == 0 || !row->pads_cells));
}

/* A cell such as #2, %a7 or % urban begins a row of the usual width and kind. #1.5 is a row that
 * was commented out. */
static bool is_marked_row(ksv_splitter *self, const char *start) {
    bool is_spaced = is_padding(self, start[1]);
    if (begins_remark(self, start) ||
        !(is_spaced ? self->spaced_marks && strchr(self->spaced_marks, *start)
                    : self->has_marked_rows))
        return false;
    ksv_splitter trial = *self;
    trial.is_lenient = true;
    take_cells(&trial);
    self->cells = trial.cells;
    size_t numbers = 0, texts = 0;
    double number;
    for (const ksv_span *cell = trial.cells; cell < trial.cells + trial.count; cell++)
        if (ksv_span_number(*cell, '.', &number) || ksv_span_number(*cell, ',', &number))
            numbers++;
        else
            texts += !ksv_span_is_missing(*cell);
    ksv_span rest = {.start = trial.cells[0].start + 1, .end = trial.cells[0].end};
    if (rest.start >= rest.end || (ksv_span_number(rest, '.', &number) && number != floor(number)))
        return false;
    bool has_width = !self->width || (trial.count >= self->width && trial.filled <= self->width);
    if (is_spaced)
        return has_width && texts <= self->most_texts && !is_sentence(&trial, numbers);
    const char *space = memchr(rest.start, ' ', (size_t)(rest.end - rest.start));
    bool is_prose = space && memchr(space + 1, ' ', (size_t)(rest.end - space - 1));
    return has_width && !is_prose &&
           (texts <= self->most_texts || (numbers > 0 && self->delimiter != ' '));
}

bool ksv_split_row(ksv_splitter *self) {
    self->comment = NULL;
    for (self->follows_gap = false; *self->at; self->follows_gap = true) {
        char *line = self->at, *start = skip_padding(self, line);
        self->line = self->next_line;
        self->count = self->filled = 0;
        bool is_marked = !self->has_no_comments && is_comment(start);
        if (is_marked && !is_marked_row(self, start)) {
            self->comment = start + 1;
            self->comments++;
        } else if (!take_cells(self)) {
            self->at = line;
            self->next_line = self->line;
            return false;
        }
        self->marked_rows += is_marked && self->filled > 0;
        ksv_skip_line(self);
        if (self->filled > 0 ||
            (self->width > 0 && self->count >= ksv_min(self->width + self->is_arff, 2)))
            return true;
    }
    return false;
}

char *ksv_span_text(ksv_span span) {
    char *out = span.quote ? span.start : span.end;
    for (const char *in = out; in < span.end; in++) {
        bool is_escape = span.has_escapes && *in == '\\';
        in += is_escape || *in == span.quote;
        const char *letter = is_escape ? strchr("nrt", *in) : NULL;
        *out++ = (char)(letter ? (*in == 'n' ? '\n' : *in == 'r' ? '\r' : '\t') : *in);
    }
    *out = '\0';
    return span.start;
}

char *ksv_span_copy(ksv_scope *scope, ksv_span span) {
    size_t length = (size_t)(span.end - span.start);
    span.start = memcpy(ksv_alloc(scope, length + 1, 1), span.start, length);
    span.end = span.start + length;
    return ksv_span_text(span);
}

ksv_span ksv_span_trimmed(ksv_span span) {
    while (span.start < span.end && *span.start == ' ')
        span.start++;
    while (span.start < span.end && span.end[-1] == ' ')
        span.end--;
    return span;
}

bool ksv_span_number(ksv_span span, char mark, double *number) {
    double read;
    if (span.end - span.start < KSV_NUMBER_BYTES &&
        ksv_decimal_read(span.start, span.end, mark, &read) == span.end) {
        *number = read;
        return true;
    }
    /* The library knows the rarer spellings. */
    span = ksv_span_trimmed(span);
    char held = *span.end;
    *span.end = '\0';
    bool is_number = ksv_parse_number(span.start, mark, number);
    *span.end = held;
    return is_number;
}

bool ksv_span_is_missing(ksv_span span) {
    return ksv_spells_gap(span.start, (size_t)(span.end - span.start));
}
