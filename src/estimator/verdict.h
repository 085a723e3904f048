/* What an estimator says of its own worth. */
#ifndef KSV_VERDICT_H
#define KSV_VERDICT_H

#include "estimator/estimator.h"

/* Adds a row to the estimator's tally, and puts the errors so far in its description. The value and
 * the target are prepared, and the trivial prediction is in the units that are scored. */
void ksv_tally_row(ksv_estimator *estimator, double value, double trivial, double target);
/* Of rows that have only been encoded. Prepares them, in place. */
void ksv_tally_test(ksv_estimator *estimator, ksv_scope *scope, ksv_samples test,
                    const ksv_samples *train, const ksv_start *how);
void ksv_tally_check(ksv_estimator *estimator, const ksv_check *check);

/* A copy of some scaled rows, before a geometry replaces their inputs. */
ksv_samples ksv_rows_to_probe(ksv_scope *scope, const ksv_samples *train, const bool *is_wild);
/* For each raw input, its share of the change in the predictions of those rows when its values are
 * exchanged among them. NULL if nothing changes them. */
const double *ksv_shares_of_inputs(const ksv_estimator *estimator, ksv_scope *scope,
                                   ksv_samples probes);

#endif
