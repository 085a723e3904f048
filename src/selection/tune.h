/* The selector `tune`, which chooses any learner's settings by their validation error. */
#pragma once

#include "learners/learner.h"

/* Adds the work of its search to the cost of a run. */
void ksv_add_search_cost(ksv_cost *cost, const ksv_settings *settings, const ksv_shape *shape);
