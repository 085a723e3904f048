/* A stream that starts with no settings. It keeps its first rows, and answers with the trivial
 * forecast until there are a few. Then, and at each doubling, it chooses its scaling, trend, widths
 * and step afresh, and learns them all again. If it ever does much worse than the trivial forecast,
 * it starts over. */
#ifndef KSV_ADAPT_H
#define KSV_ADAPT_H

#include "estimator/estimator.h"

/* Gives an estimator that has only its setup the encoding, and an empty model. */
void ksv_adapt_begin(ksv_estimator *estimator, ksv_encoding *encoding);
/* Whether its learner is to learn nothing yet. */
bool ksv_is_waiting(const ksv_estimator *estimator);
/* Empty, and with a scope of its own. */
ksv_rows *ksv_first_rows_new(const ksv_estimator *estimator);
/* After it has answered and learnt this encoded row. */
void ksv_adapt(ksv_estimator *estimator, ksv_scope *scope, const ksv_samples *row,
               const double *answers);

static inline bool ksv_adapts(const ksv_estimator *estimator) {
    return estimator->geometry && ksv_is_stream(estimator->learner->type);
}

#endif
