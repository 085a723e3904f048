/* What other predictors share with the sum of centres. */
#pragma once

#include "pipeline/stage.h"

/* Adds to out[output][input], at one row. */
void ksv_centres_gradient(ksv_scope *scope, const ksv_model *model, const ksv_samples *row,
                          double *out);

/* For each kernel, C declarations. From the squared distance s in length scales, they give its
 * `value`, and its `first` and `second` derivatives by s/2. */
extern const char *const ksv_kernel_code[];
