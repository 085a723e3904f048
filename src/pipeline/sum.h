/* A weighted sum of models, each with transforms of its own. */
#pragma once

#include "pipeline/pipeline.h"

/* Of pipelines that have no scaling, and take the rows that the sum gets. It borrows both arrays.
 */
ksv_predictor ksv_sum_of(ksv_scope *scope, ksv_pipeline **terms, double *weights, size_t count);
