/* Decimal marks, and the marks that group thousands. */
#ifndef KSV_NUMBERS_H
#define KSV_NUMBERS_H

#include "tables/splitter.h"

typedef struct {
    char mark;       /* before the decimals */
    bool is_settled; /* so the other mark can only group thousands */
} ksv_notation;

/* What the rows from here on show; `known` if they show nothing. */
ksv_notation ksv_notation_of(ksv_splitter rows, ksv_notation known);
bool ksv_span_number_in(ksv_span cell, ksv_notation notation, double *number);
/* Such as 1.498 for a point. */
bool ksv_may_be_thousands(ksv_span cell, char mark);

/* NaN if the cell is not a number in any notation. */
double ksv_number_in(ksv_span cell);

#endif
