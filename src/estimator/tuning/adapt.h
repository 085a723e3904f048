/* A stream that starts with no settings. It keeps its first rows, and answers with the trivial
 * forecast until there are a few. Then, and at each doubling, it chooses its scaling, trend, widths
 * and step afresh, and learns them all again. */
#ifndef KSV_ADAPT_H
#define KSV_ADAPT_H

#include "estimator/estimator.h"

/* Gives an estimator that has only its setup the encoding, and an empty model. */
void ksv_adapt_begin(ksv_estimator *estimator, ksv_encoding *encoding);
/* Whether its learner is to learn nothing yet. */
bool ksv_is_waiting(const ksv_estimator *estimator);
/* After a row has been added to its first rows. It may let them go. */
void ksv_adapt(ksv_estimator *estimator, ksv_scope *scope);

#endif
