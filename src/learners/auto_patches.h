/* `auto` with patches in place of greedy centres. It then takes one step. */
#pragma once

#include "learners/auto_options.h"
#include "learners/learner.h"

void ksv_auto_fit_patches(ksv_learner *learner, const ksv_auto_options *options);
