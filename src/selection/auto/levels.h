#pragma once

#include "selection/auto/enrichment.h"

/* The likelihood of a grid says little of what lies between its levels. So each kernel, with long
 * scales that act as a spline does, and with and without a warp of the target, predicts inner
 * levels from the others. One that does well enough replaces the likeliest candidate. */
void ksv_choose_by_levels(ksv_auto_search *self);
