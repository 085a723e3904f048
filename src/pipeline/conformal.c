#include "pipeline/conformal.h"

#include <math.h>
#include <string.h>

#define LEAST_STEP 0.05
#define LEAST_THRESHOLD 0.02
#define MOST_THRESHOLD 1e4

static const double levels[KSV_TRACKED_LEVELS] = {0.5, 0.8, 0.9, 0.95, 0.99};

/* The thresholds begin as those of normal errors, whose mean size is √(2/π) deviations. */
static double normal_threshold(double level) {
    return ksv_normal_score(level) * sqrt(KSV_PI / 2);
}

static double scale_of(const ksv_conformal *self) {
    double sum = 0;
    for (int i = 0; i < KSV_LATEST_ERRORS; i++)
        sum += self->sizes[i];
    return sum / fmax(1, fmin(self->rows, KSV_LATEST_ERRORS));
}

void ksv_conformal_learn(ksv_conformal *self, ksv_memo *exponentials, double error) {
    double size = fabs(error), scale = scale_of(self),
           step = fmax(LEAST_STEP, 1 / sqrt(++self->rows));
    for (int i = 0; i < KSV_TRACKED_LEVELS; i++) {
        double *q = &self->thresholds[i];
        if (scale > 0)
            *q *=
                ksv_memo_value(exponentials, ksv_exp, step * ((size > scale * *q) - 1 + levels[i]));
        *q = self->rows == 1 ? normal_threshold(levels[i])
                             : fmax(LEAST_THRESHOLD, fmin(*q, MOST_THRESHOLD));
    }
    memmove(self->sizes + 1, self->sizes, (KSV_LATEST_ERRORS - 1) * sizeof size);
    self->sizes[0] = size;
}

/* Its ratio to the normal threshold is linear between the tracked levels. No interval is narrower
 * than that of a lower one of them. */
double ksv_conformal_reach(const ksv_conformal *self, double level) {
    int above = 0;
    double least = 0;
    for (; above < KSV_TRACKED_LEVELS && levels[above] < level; above++)
        least = fmax(least, self->thresholds[above]);
    int below = above > 0 ? above - 1 : 0;
    above -= above == KSV_TRACKED_LEVELS;
    double threshold = self->thresholds[above];
    if (level != levels[above]) {
        double share =
            above > below ? (level - levels[below]) / (levels[above] - levels[below]) : 1;
        threshold = normal_threshold(level) *
                    (share * threshold / normal_threshold(levels[above]) +
                     (1 - share) * self->thresholds[below] / normal_threshold(levels[below]));
    }
    return self->rows > 0 ? scale_of(self) * fmax(least, threshold) : NAN;
}
