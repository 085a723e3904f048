#pragma once

#include "numeric/cholesky.h"
#include "solvers/model.h"

/* Extends a factor of K + ridge/weight to the first `size` centres, which `centres` repeats as
 * rows, by LAPACKE. False if a pivot is at rounding level. */
bool ksv_gram_extend(ksv_triangle *factor, const ksv_model *model, const ksv_samples *centres,
                     size_t size, double ridge);
