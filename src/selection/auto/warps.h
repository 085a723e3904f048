/* Each input's warp and the places of its warp bases, and the target's warp, from their own
 * values alone. */
#pragma once

#include "selection/auto/tuning.h"

/* Warps that standardise the inputs of `sample`, which comes from the training rows. With
 * `softens`, a skewed input goes through an asinh first. Their warp bases have no height. */
ksv_warp *ksv_warps_of(ksv_scope *scope, const ksv_samples *sample, const ksv_tuning *tuning,
                       bool softens);

/* For the targets of these rows. Its softness is 0 unless they are skewed. */
ksv_target_warp ksv_target_warp_of(const ksv_samples *train, const size_t *rows, size_t count);
