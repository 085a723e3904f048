/* A warp of a skewed target: the model learns t = log(1 + (y − anchor)/softness). Beyond the
 * targets that it learnt, t is linear in y, so a prediction cannot explode. */
#ifndef KSV_LINK_H
#define KSV_LINK_H

#include "numeric/elementary.h"

#include <math.h>

typedef struct {
    double anchor, softness; /* a softness of 0 leaves the target as it is; one below 0 suits a long
                                tail downwards */
    double top;              /* the greatest t */
    double lift;             /* added to a predicted t, which is a median, to give a mean */
} ksv_link;

static inline double ksv_linked(const ksv_link *link, double y) {
    if (link->softness == 0)
        return y;
    double ratio = 1 + (y - link->anchor) / link->softness,
           within = fmax(1, fmin(ratio, ksv_exp(link->top)));
    return ksv_log(within) + ratio / within - 1;
}

/* From predictions of t to those of y, in place. */
static inline void ksv_unlink(const ksv_link *link, double *values, size_t count) {
    for (size_t i = 0; i < count && link->softness != 0; i++) {
        double t = values[i] + link->lift, within = fmax(0, fmin(t, link->top));
        values[i] = link->anchor + link->softness * (ksv_exp(within) * (1 + t - within) - 1);
    }
}

/* The same, were the warp to go on beyond the targets that were learnt. */
static inline void ksv_unlink_freely(const ksv_link *link, double *values, size_t count) {
    const double farthest = 100; /* which keeps it finite */
    for (size_t i = 0; i < count && link->softness != 0; i++)
        values[i] =
            link->anchor +
            link->softness * (ksv_exp(fmin(values[i] + link->lift, link->top + farthest)) - 1);
}

/* The derivative of ksv_unlink. */
static inline double ksv_link_slope(const ksv_link *link, double t) {
    return link->softness == 0 ? 1
                               : link->softness * ksv_exp(fmax(0, fmin(t + link->lift, link->top)));
}

#endif
