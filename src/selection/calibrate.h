/* From the folds of a fit to its calibration. */
#pragma once

#include "selection/selector.h"

/* Whether the error in its folds is clearly above that of random rows. */
bool ksv_structure_matters(const ksv_fitting *fit, ksv_structure_kind kind);
/* Sets `is_reported`: a structure counts if the user asked for it, or if its error is clearly
 * greater than that of random rows. */
void ksv_judge_structures(ksv_fitting *fit);
/* Lets the fit's widths know its groups again. The rows are not yet scaled. */
void ksv_note_groups(const ksv_fitting *fit);
void ksv_calibrate(ksv_fitting *fit);
/* The least level whose interval holds an output of a fold's row; NaN if that is not known. */
double ksv_level_needed(ksv_scope *scope, const ksv_fitting *fit, const ksv_fold *fold, size_t row,
                        size_t output);

static inline ksv_structure_kind ksv_kind_of(const ksv_fold *fold) {
    return fold->structure ? fold->structure->kind : KSV_RANDOM;
}

/* For the files that do that work. Errors are in the terms of any target warp. */

void ksv_widen_for_structures(ksv_scope *scope, const ksv_fitting *fit);
/* The local factor of pipeline/widths.h, at a fold's row. */
double ksv_factor_in_fold(ksv_scope *scope, const ksv_fitting *fit, const ksv_fold *fold,
                          size_t row, size_t output);

static inline double ksv_expected_error(const ksv_fold *fold, size_t row, size_t output) {
    return fold->held.spreads[row * ksv_outputs(&fold->rows) + output] * fold->held.signals[output];
}

static inline double ksv_held_error(const ksv_fold *fold, size_t row, size_t output) {
    return fabs(fold->held.errors[row * ksv_outputs(&fold->rows) + output]);
}

/* In a regression: a value, of which the model expected some error. */
static inline bool ksv_has_error_bar(const ksv_fold *fold, size_t row) {
    return fold->held.errors && ksv_functional_of(&fold->rows, row) == KSV_VALUE &&
           isfinite(ksv_held_error(fold, row, 0));
}

static inline double ksv_ratio(double error, double expected) {
    return expected > 0 ? error / expected : 0;
}
