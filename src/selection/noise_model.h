/* Learns the local factor of pipeline/widths.h from held-out errors. */
#pragma once

#include "pipeline/widths.h"

/* The rows are encoded, without gaps. Their targets are the sizes of their errors, over the
 * expected ones. `owner` owns the terms. */
void ksv_learn_noise(ksv_scope *owner, ksv_widths *widths, const ksv_schema *schema,
                     const ksv_samples *rows, const double *predictions);
