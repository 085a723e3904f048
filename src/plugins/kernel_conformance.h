/* What every kernel must be. Each test fails if its rule is broken, and else returns a remark, or
 * NULL. */
#pragma once

#include "kernels/kernel.h"

const char *ksv_is_positive_definite(ksv_scope *scope, ksv_kernel_kind kind);
const char *ksv_has_true_derivative(ksv_scope *scope, ksv_kernel_kind kind);
const char *ksv_has_true_mixing(ksv_scope *scope, ksv_kernel_kind kind);
