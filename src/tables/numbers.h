/* Decimal marks, and the marks that group thousands. */
#pragma once

#include "tables/splitter.h"

typedef struct {
    char mark;                 /* before the decimals */
    bool is_given, is_settled; /* by the user; or by cells, with none against it */
    char *shown; /* for each cell of a row, the mark that its column has shown; may be NULL */
} ksv_notation;

typedef struct {
    size_t points, commas;
} ksv_votes;

/* Consumes rows, and goes by their votes with the earlier ones. False once it has enough. `shown`
 * must have room. */
bool ksv_notation_poll(ksv_notation *notation, ksv_votes *votes, ksv_splitter *rows);
/* Takes in what the rows from here on show. */
void ksv_notation_learn(ksv_notation *notation, ksv_splitter rows);
/* The other mark groups thousands only on the user's word, or on that of the cell's own column. */
bool ksv_cell_number(const ksv_notation *notation, ksv_span cell, size_t place, double *number);
/* The end of 1,234,567 at the start of the text; NULL if it does not begin so. */
const char *ksv_after_groups(const char *start, const char *end, char between);

/* Such as 1.498 for a point. */
static inline bool ksv_may_be_thousands(ksv_span cell, char mark) {
    return cell.end - cell.start > 4 && cell.end[-4] == mark &&
           ksv_after_groups(cell.start, cell.end, mark) == cell.end;
}

/* NaN if the cell is not a number in any notation. */
double ksv_number_in(ksv_span cell);
bool ksv_is_text(ksv_span cell);
