/* Forecasts of many steps are averaged with the repeat of a season. Each has the inverse of its
 * squared error as its weight, as in Bates and Granger's combination of forecasts. */
#pragma once

#include "pipeline/answers.h"

/* Finds those errors by forecasts from origins among the latest of so many rows of an encoded
 * series. Does nothing unless embed=auto has found a season. */
void ksv_weigh_repeat(ksv_scope *scope, ksv_pipeline *pipeline, const double *series, size_t count);
/* `series` holds the model's own forecasts in these `rows`, which rise. It moves their values and
 * intervals in `wanted`, and leaves the repeat in their place. */
void ksv_average_with_repeat(const ksv_pipeline *pipeline, double *series, const size_t *rows,
                             size_t count, const ksv_answers *wanted);
