/* A weighted sum of models, each with transforms of its own. */
#pragma once

#include "pipeline/pipeline.h"

extern const ksv_predictor_type ksv_sum_predictor;

/* From the rows that any predictor gets, to those that its `learner` sees. */
ksv_samples ksv_rows_of_first_learner(ksv_scope *scope, const ksv_predictor *self,
                                      ksv_samples rows);

/* Of pipelines that have no scaling, and take the rows that the sum gets. It borrows both arrays.
 */
ksv_predictor ksv_sum_of(ksv_scope *scope, ksv_pipeline **terms, double *weights, size_t count);
