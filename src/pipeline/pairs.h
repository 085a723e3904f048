/* The scaling of inputs that are the parts of complex numbers. */
#pragma once

#include "pipeline/scaling.h"

/* For a learner of complex signals, gives both parts of each number one scale, which keeps its
 * phase and keeps a constant part. Refuses inputs that are not plain numbers. Does nothing for any
 * other learner. */
void ksv_scale_in_pairs(ksv_scope *scope, ksv_scaling *scaling, const ksv_settings *learner);
