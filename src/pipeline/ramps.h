/* Each input, and then a ramp for each stretch between its quantiles. A ramp rises by √Δu, where u
 * is the mean of the standardised input and its standardised rank. So the squared distance between
 * rows is about Σ|u − u′|, and a Gaussian kernel on it suits steps along single inputs. */
#pragma once

#include "pipeline/stage.h"

/* height·(x − low)/(high − low), which is level beyond those two. */
typedef struct {
    double input, low, high, height;
} ksv_ramp;

typedef struct {
    size_t inputs, count;
    ksv_ramp *ramps; /* in the order of their inputs */
} ksv_ramps;

extern const ksv_transform_type ksv_ramps_transform;

/* With at most so many for an input. */
ksv_ramps *ksv_ramps_of(ksv_scope *scope, const ksv_samples *sample, size_t most);
