/* Finds the inputs that matter, and their scales, one input at a time. Along each, it takes the
 * Haar wavelet coefficients of the residuals, and asks at which level they are clearly larger than
 * noise would make them. The residuals' sizes are screened too, since those show interactions. */
#pragma once

#include "selection/auto/candidate.h"

/* For each group of inputs, how many halvings of its range reach that level; 0 if it shows nothing.
 * The rows' targets are the residuals. */
size_t *ksv_screen(ksv_scope *scope, const ksv_tuning *tuning, const ksv_samples *rows);
