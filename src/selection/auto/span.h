/* N rows can see only N combinations of a trend's terms T. With Λ the precisions, and
 * TΛ^(−½) = RᵀQᵀ, the N terms Rᵀ of precision 1 give y the same covariance. So the evidence for p
 * terms takes pN² operations, and not p³. Flat terms stay as they are, and follow the others. */
#pragma once

#include "selection/auto/block.h"

typedef struct {
    ksv_samples terms;
    ksv_trend trend;
    size_t former_count; /* p */
    double *basis;       /* Q, column by column */
} ksv_term_span;

/* Of terms that outnumber the rows. */
ksv_term_span ksv_term_span_new(ksv_scope *scope, const ksv_samples *terms, const ksv_trend *trend);
/* Turns what was found in the span into what is found for the first terms. `moments` begins with
 * the mean of ββᵀ in the span, over the signal's variance. */
void ksv_leave_span(ksv_scope *scope, const ksv_term_span *span, ksv_triangle moments,
                    const ksv_trend *trend);
