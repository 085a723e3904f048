#include "tables/numbers.h"

#define DIGITS "0123456789"
enum { MOST_VOTES = 10000, LONGEST_GROUPED = 40 };

static char other_mark(char mark) {
    return mark == '.' ? ',' : '.';
}

const char *ksv_after_groups(const char *start, const char *end, char between) {
    const char *at = ksv_after_sign(start);
    size_t leading = strspn(at, DIGITS);
    if (leading < 1 || leading > 3 || *at == '0')
        return NULL;
    const char *first = at += leading;
    while (at + 4 <= end && *at == between && strspn(at + 1, DIGITS) == 3)
        at += 4;
    return at > first ? at : NULL;
}

static bool read_grouped(ksv_span cell, char mark, double *number) {
    const char *end = ksv_after_groups(cell.start, cell.end, other_mark(mark));
    if (!end || (end < cell.end && *end != mark) || cell.end - cell.start >= LONGEST_GROUPED)
        return false;
    char plain[LONGEST_GROUPED] = "", *out = plain;
    for (const char *in = cell.start; in < cell.end; in++)
        if (in >= end || *in != other_mark(mark))
            *out++ = *in;
    return ksv_parse_number(plain, mark, number);
}

static bool read_with(ksv_span cell, char mark, double *number) {
    return ksv_span_number(cell, mark, number) || read_grouped(cell, mark, number);
}

bool ksv_cell_number(const ksv_notation *self, ksv_span cell, size_t place, double *number) {
    if (ksv_span_number(cell, self->mark, number))
        return true;
    bool groups =
        self->is_given ||
        (self->is_settled && (self->shown[place] == self->mark ||
                              memchr(cell.start, self->mark, (size_t)(cell.end - cell.start))));
    return groups && read_grouped(cell, self->mark, number);
}

double ksv_number_in(ksv_span cell) {
    double number;
    return read_with(cell, '.', &number) || read_with(cell, ',', &number) ? number : NAN;
}

bool ksv_is_text(ksv_span cell) {
    return isnan(ksv_number_in(cell)) && !ksv_span_is_missing(cell);
}

/* 1,234 may be a thousand, so it has no vote. */
static bool votes_for(ksv_span cell, char mark) {
    double number;
    return memchr(cell.start, mark, (size_t)(cell.end - cell.start)) &&
           !ksv_may_be_thousands(cell, mark) && read_with(cell, mark, &number);
}

/* A cell with the losing mark is read as text. */
bool ksv_notation_poll(ksv_notation *self, ksv_votes *votes, ksv_splitter *rows) {
    rows->is_lenient = true;
    while (votes->points + votes->commas < MOST_VOTES && ksv_split_row(rows))
        for (size_t i = 0; i < ksv_min(rows->filled, rows->width); i++)
            for (const char *mark = ".,"; *mark; mark++)
                if (votes_for(rows->cells[i], *mark)) {
                    ++*(*mark == '.' ? &votes->points : &votes->commas);
                    self->shown[i] = *mark;
                }
    if (votes->points + votes->commas > 0) {
        self->mark = (char)(votes->commas > votes->points ? ',' : '.');
        self->is_settled = !votes->points || !votes->commas;
    }
    return votes->points + votes->commas < MOST_VOTES;
}

void ksv_notation_learn(ksv_notation *self, ksv_splitter rows) {
    bool has_no_commas = !strchr(rows.at, ',') || (rows.delimiter == ',' && !strchr(rows.at, '"'));
    if (self->is_given || rows.is_arff ||
        (self->mark == '.' && has_no_commas && (self->is_settled || rows.delimiter == ',')))
        return;
    self->shown = ksv_grow(rows.scope, self->shown, rows.width, 1);
    rows.scope = ksv_scope_child(rows.scope);
    rows.cells = NULL;
    ksv_notation_poll(self, &(ksv_votes){0}, &rows);
    ksv_scope_free(rows.scope);
}
