#include "tables/numbers.h"

#define DIGITS "0123456789"
enum { MOST_VOTES = 10000, LONGEST_GROUPED = 40 };

static char other_mark(char mark) {
    return mark == '.' ? ',' : '.';
}

/* The end of 1,234,567 at the start of the cell; NULL if it does not begin so. */
static const char *after_groups(ksv_span cell, char between) {
    const char *at = cell.start + (*cell.start == '-' || *cell.start == '+');
    size_t leading = strspn(at, DIGITS);
    if (leading < 1 || leading > 3 || *at == '0')
        return NULL;
    const char *first = at += leading;
    while (at + 4 <= cell.end && *at == between && strspn(at + 1, DIGITS) == 3)
        at += 4;
    return at > first ? at : NULL;
}

bool ksv_may_be_thousands(ksv_span cell, char mark) {
    return after_groups(cell, mark) == cell.end;
}

static bool read_grouped(ksv_span cell, char mark, double *number) {
    const char *end = after_groups(cell, other_mark(mark));
    if (!end || (end < cell.end && *end != mark) || cell.end - cell.start >= LONGEST_GROUPED)
        return false;
    char plain[LONGEST_GROUPED] = "", *out = plain;
    for (const char *in = cell.start; in < cell.end; in++)
        if (in >= end || *in != other_mark(mark))
            *out++ = *in;
    return ksv_parse_number(plain, mark, number);
}

bool ksv_span_number_in(ksv_span cell, ksv_notation notation, double *number) {
    return ksv_span_number(cell, notation.mark, number) ||
           (notation.is_settled && read_grouped(cell, notation.mark, number));
}

double ksv_number_in(ksv_span cell) {
    double number;
    for (const char *mark = ".,"; *mark; mark++)
        if (ksv_span_number_in(cell, (ksv_notation){.mark = *mark, .is_settled = true}, &number))
            return number;
    return NAN;
}

/* 1,234 may be a thousand, so it has no vote. */
static bool votes_for(ksv_span cell, char mark) {
    double number;
    return memchr(cell.start, mark, (size_t)(cell.end - cell.start)) &&
           !ksv_may_be_thousands(cell, mark) &&
           ksv_span_number_in(cell, (ksv_notation){.mark = mark, .is_settled = true}, &number);
}

/* A cell with the losing mark is read as text. */
ksv_notation ksv_notation_of(ksv_splitter rows, ksv_notation known) {
    size_t points = 0, commas = 0;
    bool has_no_commas = !strchr(rows.at, ',') || (rows.delimiter == ',' && !strchr(rows.at, '"'));
    if (known.mark == '.' && has_no_commas && (known.is_settled || rows.delimiter == ','))
        return known;
    rows.scope = ksv_scope_child(rows.scope);
    rows.cells = NULL;
    rows.is_lenient = true;
    while (points + commas < MOST_VOTES && ksv_split_row(&rows))
        for (const ksv_span *cell = rows.cells; cell < rows.cells + rows.filled; cell++) {
            points += votes_for(*cell, '.');
            commas += votes_for(*cell, ',');
        }
    ksv_scope_free(rows.scope);
    if (points + commas == 0)
        return known;
    return (ksv_notation){.mark = (char)(commas > points ? ',' : '.'),
                          .is_settled = !points || !commas};
}
