/* The error bars of forecasts that build on forecasts. Many futures of the series are simulated,
 * each of which feeds the model its own earlier values, with the noise of a one-step interval. */
#pragma once

#include "pipeline/answers.h"

/* A path that has diverged stays finite. */
static inline double ksv_bounded(double value) {
    return fmax(-KSV_LARGEST, fmin(value, KSV_LARGEST));
}

/* `inputs` are those that gave the forecasts of the table's `rows`, which rise. It sets the bars in
 * `wanted` of each row whose inputs hold an earlier of these forecasts. */
void ksv_bars_of_paths(ksv_scope *scope, const ksv_pipeline *pipeline, const ksv_samples *inputs,
                       const size_t *rows, const ksv_answers *wanted);
