/* What other predictors share with the sum of centres. */
#pragma once

#include "pipeline/stage.h"

/* Adds to out[row][output][input]. */
void ksv_centres_gradient(ksv_scope *scope, const ksv_model *model, const ksv_samples *rows,
                          double *out);

/* C statements. From `x`, `centre`, `sigma` and `narrowing` they give s over sigma², the kernel's
 * `value`, and its `first` and `second` derivatives by s/2. */
const char *ksv_kernel_code(ksv_scope *scope, const ksv_kernel *kernel);
