/* The errors that a description gives: those of a model and of a baseline, on rows that the model
 * had not learnt when it predicted them. */
#pragma once

#include "estimator/diagnostics.h"

typedef struct ksv_scores ksv_scores;

/* On the test rows, which come both scaled and prepared, and on the fit's folds. */
void ksv_score_fit(const ksv_fitting *fit, const ksv_samples *scaled, const ksv_samples *test,
                   ksv_description *about, ksv_diagnostics *kept);

/* A classifier's log loss and AUC, on the test rows of these folds. */
void ksv_score_probabilities(ksv_scope *scope, const ksv_pipeline *pipeline, const ksv_fold *folds,
                             size_t count, ksv_description *about);

/* The prequential error of a stream. */
ksv_scores *ksv_scores_new(ksv_scope *scope, const ksv_scaling *scaling);
/* Adds so many of a table's rows, of which some were `answered` with these values. A series also
 * gives its history, followed by those rows. */
void ksv_score_stream(ksv_scores *self, size_t rows, const ksv_encoded *answered,
                      const double *values, const double *series, ksv_description *about);
