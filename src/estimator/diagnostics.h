/* What a fit leaves beside its model, so that the model can be inspected later. */
#pragma once

#include "kernsieve/kernsieve.h"
#include "selection/selector.h"

typedef struct {
    /* Some held-out rows. Each begins with its place in the description's `held_out`. In a
     * classifier, the index of its class and each class's probability follow. In a regression, each
     * output has the truth, the prediction, and the least level whose interval holds the truth. */
    size_t checked_rows;
    double *checked;
    /* With auto: some raw training rows, and each raw input's length scale or NaN. May be NULL. */
    size_t sample_rows;
    double *sample, *length_scales;
} ksv_diagnostics;

static inline size_t ksv_checked_width(const ksv_schema *schema) {
    return schema->is_classification ? 2 + schema->classes : 1 + 3 * schema->outputs;
}

/* Some of the test rows of these folds, as those of the last of `held_out`. */
void ksv_keep_checked_rows(ksv_diagnostics *self, const ksv_fitting *fit, const ksv_fold *folds,
                           size_t count, const ksv_description *about);
/* The length scales and the sample. */
void ksv_keep_inputs(ksv_diagnostics *self, const ksv_fitting *fit);
/* With the description's `held_out` and `shares`. An archive may have none. */
void ksv_diagnostics_serialise(ksv_diagnostics *self, ksv_description *about,
                               const ksv_schema *schema, const ksv_archive *archive);
