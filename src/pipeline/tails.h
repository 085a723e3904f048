/* Far values of an input, as an input of their own. The first input stops at its limit, and the
 * second goes from 0 there to 1 at the farthest value. So far rows cannot disturb what the other
 * rows teach, and what they tell is still learnt. An input may have several tails, from the
 * farthest. */
#pragma once

#include "pipeline/scaling.h"

typedef struct {
    double input, limit, end;
} ksv_tail;

typedef struct {
    size_t inputs, count;
    ksv_tail *tails;
} ksv_tails;

extern const ksv_transform_type ksv_tails_transform;

/* Takes over those limits of a scaling that its own rows pass. NULL if there are none. */
ksv_tails *ksv_take_tails(ksv_scope *scope, ksv_scaling *scaling);
