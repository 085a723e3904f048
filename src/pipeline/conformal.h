/* A stream's intervals, by adaptive conformal prediction (Gibbs and Candès, 2021), in the form that
 * tracks a quantile. A score is an error over the mean size of the latest errors. For each of a few
 * levels, the threshold q follows log q += γ·(missed − (1 − level)). While q stays bounded, the
 * share of misses therefore tends to 1 − level, whatever the rows. */
#pragma once

#include "base/memo.h"
#include "numeric/elementary.h"

enum { KSV_TRACKED_LEVELS = 5, KSV_LATEST_ERRORS = 32 };

/* Of one output. It begins as zeros. */
typedef struct {
    double rows, sizes[KSV_LATEST_ERRORS], thresholds[KSV_TRACKED_LEVELS];
} ksv_conformal;

/* The step soon stops changing, and then `exponentials` holds every factor. */
void ksv_conformal_learn(ksv_conformal *self, ksv_memo *exponentials, double error);
/* Half the width of the next interval; NaN before any error. */
double ksv_conformal_reach(const ksv_conformal *self, double level);

/* The half-width, in deviations, of the interval that holds this share of normal errors. */
static inline double ksv_normal_score(double level) {
    return -ksv_normal_quantile((1 - level) / 2);
}
