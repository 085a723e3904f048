#include "tables/splitter.h"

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

static void finish_line(ksv_splitter *self) {
    self->at += strcspn(self->at, "\r\n");
    self->at += (*self->at != '\0') + (self->at[0] == '\r' && self->at[1] == '\n');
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

static bool take_quoted(ksv_splitter *self, ksv_span *cell) {
    char quote = *self->at, *end = self->at + 1;
    size_t lines = 0;
    for (; *end && !(end[0] == quote && end[1] != quote); end += 1 + (*end == quote))
        lines += *end == '\n';
    char *after = !*end ? end : self->delimiter == ' ' ? end + 1 : skip_padding(self, end + 1);
    if (!*end || !ends_cell(self, *after)) {
        if (!self->is_lenient)
            ksv_fail(self->scope, KSV_BAD_INPUT,
                     "%s, line %zu: a quote opens cell %zu and does not close at its end",
                     self->path, self->next_line, self->count + 1);
        return false;
    }
    *cell = (ksv_span){.start = self->at + 1, .end = end, .quote = quote};
    self->at = after;
    self->next_line += lines;
    return true;
}

static ksv_span take_cell(ksv_splitter *self) {
    char *at = self->at = skip_padding(self, self->at);
    ksv_span cell = {.start = at};
    if ((*at == '"' || (*at == '\'' && self->has_apostrophes)) && take_quoted(self, &cell))
        return cell;
    while (!ends_cell(self, *at))
        at++;
    cell.end = self->at = at;
    while (cell.end > cell.start && is_padding(self, cell.end[-1]))
        cell.end--;
    return cell;
}

static void take_cells(ksv_splitter *self) {
    for (self->count = self->filled = 0;; self->at += self->delimiter != ' ') {
        if (self->count > KSV_MOST_COLUMNS)
            ksv_fail(self->scope, KSV_BAD_INPUT,
                     "%s, line %zu has more than the limit of %zu columns", self->path, self->line,
                     KSV_MOST_COLUMNS);
        self->cells = ksv_grow(self->scope, self->cells, self->count + 1, sizeof(ksv_span));
        ksv_span cell = self->cells[self->count++] = take_cell(self);
        if (cell.end > cell.start)
            self->filled = self->count;
        self->at = skip_padding(self, self->at);
        if (ends_line(*self->at))
            break;
    }
    self->filled |=
        self->count == 1 && self->cells[0].quote; /* how a lone missing cell is written */
}

bool ksv_split_row(ksv_splitter *self) {
    self->comment = NULL;
    for (self->follows_gap = false; *self->at; self->follows_gap = true) {
        char *start = skip_padding(self, self->at);
        self->line = self->next_line;
        self->filled = 0;
        if (is_comment(start)) {
            self->comment = start + 1;
            self->comments++;
        } else {
            take_cells(self);
        }
        finish_line(self);
        if (self->filled > 0)
            return true;
    }
    return false;
}

char *ksv_span_text(ksv_span span) {
    char *out = span.quote ? span.start : span.end;
    for (const char *in = out; in < span.end; in += 1 + (*in == span.quote))
        *out++ = *in;
    *out = '\0';
    return span.start;
}

bool ksv_span_number(ksv_span span, char mark, double *number) {
    while (span.start < span.end && *span.start == ' ')
        span.start++;
    while (span.start < span.end && span.end[-1] == ' ')
        span.end--;
    char held = *span.end;
    *span.end = '\0';
    bool is_number = ksv_parse_number(span.start, mark, number);
    *span.end = held;
    return is_number;
}

bool ksv_span_is_missing(ksv_span span) {
    static const char *const markers[] = {"",     "?",   "NA",   "N/A", "#N/A",
                                          "<NA>", "NaN", "-NaN", "null"};
    size_t length = (size_t)(span.end - span.start);
    for (size_t i = 0; i < KSV_COUNT_OF(markers); i++)
        if (strlen(markers[i]) == length && strncasecmp(span.start, markers[i], length) == 0)
            return true;
    return false;
}
