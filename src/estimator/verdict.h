/* What an estimator says of its own worth. */
#ifndef KSV_VERDICT_H
#define KSV_VERDICT_H

#include "estimator/estimator.h"

/* Adds a row's prepared outputs to the estimator's tally, and puts the errors so far in its
 * description. */
void ksv_tally_row(ksv_estimator *estimator, const double *values, const double *trivial,
                   const double *targets);
/* Of rows that have only been encoded. Prepares them, in place. */
void ksv_tally_test(ksv_estimator *estimator, ksv_scope *scope, ksv_samples test,
                    const ksv_samples *train, const ksv_start *how);
void ksv_tally_check(ksv_estimator *estimator, const ksv_check *check, const ksv_series *series);

/* These three add to the calibration. The first takes what a stream learner has just predicted. */
void ksv_note_classes(ksv_estimator *estimator, const double *predictions, const ksv_samples *rows);
void ksv_calibrate_on_check(ksv_estimator *estimator, const ksv_check *check);
/* For a classifier by a pool learner that holds nothing out: trains others like it, without some of
 * its prepared rows. */
void ksv_calibrate_by_folds(ksv_estimator *estimator, ksv_scope *scope, const ksv_samples *rows,
                            const ksv_observer *observer);

/* The trivial forecasts of a stream, prepared; NaN at first. Each then takes the truth in. */

/* A series' last reading. `history` serves only the first time, since its gaps may hold
 * predictions. */
double ksv_pass_reading(ksv_estimator *estimator, const double *history, double value);
/* The means so far. */
void ksv_pass_targets(ksv_estimator *estimator, const double *targets, double *means);

/* A copy of some scaled rows, before a geometry replaces their inputs. */
ksv_samples ksv_rows_to_probe(ksv_scope *scope, const ksv_samples *train, const bool *is_wild);
/* For each raw input, its share of the change in the predictions of those rows when its values are
 * exchanged among them. NULL if nothing changes them. */
const double *ksv_shares_of_inputs(const ksv_estimator *estimator, ksv_scope *scope,
                                   ksv_samples probes);

#endif
