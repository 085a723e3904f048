/* All that is asked of a pipeline. None of this writes in it. */
#pragma once

#include "kernsieve/kernsieve.h"
#include "pipeline/pipeline.h"

/* For encoded rows, which it scales in place. A classifier's values are all its outputs. Gradients
 * are by the schema's raw inputs, if there is one. It leaves `is_outside` to the caller. */
void ksv_pipeline_answer(ksv_scope *scope, const ksv_pipeline *self, ksv_samples rows,
                         const ksv_answers *wanted);
/* Whether no target was negative and some were 0, as with counts. */
bool ksv_ends_at_zero(const ksv_scaling *scaling, size_t output);
/* The numbers of those encoded rows that are best to learn next. */
void ksv_pipeline_suggest(ksv_scope *scope, const ksv_pipeline *self, ksv_samples rows,
                          ksv_goal goal, size_t count, size_t *picks);
/* A whole file of C, whose public names begin with `name`. */
const char *ksv_exported_source(ksv_scope *scope, const ksv_pipeline *self, const char *name);
/* A copy of some scaled rows, in a random order, for ksv_importances. */
ksv_samples ksv_rows_to_probe(ksv_scope *scope, const ksv_samples *train);
/* Permutation importance: for each raw input, its share of the change in the predictions of those
 * rows when its values are exchanged among them. NULL if nothing changes them. It also
 * sets the variances for gaps, in any widths. */
const double *ksv_importances(ksv_scope *scope, const ksv_pipeline *self, ksv_samples probes);
