/* A warp of a skewed target: the model learns t = log(1 + (y − anchor)/softness). Beyond the
 * targets that it learnt, t is linear in y, so a prediction cannot explode. */
#pragma once

#include "base/samples.h"
#include "numeric/elementary.h"

typedef struct {
    double anchor, softness; /* a softness of 0 leaves the target as it is; one below 0 suits a long
                                tail downwards */
    double top;              /* the greatest t */
    double bias;             /* added to a predicted t, which is a median, to give a mean */
} ksv_target_warp;

static inline double ksv_warp_target(const ksv_target_warp *warp, double y) {
    if (warp->softness == 0)
        return y;
    double ratio = 1 + (y - warp->anchor) / warp->softness,
           within = fmax(1, fmin(ratio, ksv_exp(warp->top)));
    return ksv_log(within) + ratio / within - 1;
}

/* From a prediction of t to one of y. */
static inline double ksv_unwarp(const ksv_target_warp *warp, double t) {
    if (warp->softness == 0)
        return t;
    t += warp->bias;
    double within = fmax(0, fmin(t, warp->top));
    return warp->anchor + warp->softness * (ksv_exp(within) * (1 + t - within) - 1);
}

/* Sets the bias with which these predictions of t give the rows their total, by Newton's method. */
static inline void ksv_correct_bias(ksv_target_warp *warp, const ksv_samples *rows,
                                    const double *t) {
    const size_t steps = 4;
    warp->bias = 0;
    for (size_t step = 0; step < steps; step++) {
        double excess = 0, slope = 0;
        for (size_t i = 0; i < rows->count; i++) {
            excess += ksv_weight_of(rows, i) * (ksv_unwarp(warp, t[i]) - rows->y[i]);
            slope += ksv_weight_of(rows, i) * warp->softness *
                     ksv_exp(fmax(0, fmin(t[i] + warp->bias, warp->top)));
        }
        warp->bias -= excess / slope;
    }
}
