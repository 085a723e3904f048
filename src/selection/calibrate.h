/* From the folds of a fit to its calibration. */
#pragma once

#include "selection/selector.h"
#include "training/errors.h"

/* Sets `is_reported`: a structure counts if the user asked for it, or if its error is clearly
 * greater than that of random rows. */
void ksv_judge_structures(ksv_fitting *fit);
void ksv_calibrate(ksv_fitting *fit);
/* The least level whose interval holds an output of a fold's row; NaN if that is not known. */
double ksv_level_needed(ksv_scope *scope, const ksv_fitting *fit, const ksv_fold *fold, size_t row,
                        size_t output);

static inline ksv_structure_kind ksv_kind_of(const ksv_fold *fold) {
    return fold->structure ? fold->structure->kind : KSV_RANDOM;
}
