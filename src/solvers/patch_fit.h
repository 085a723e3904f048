/* Finds the cells and their patches, and solves each. Threads and ranks share all three steps, and
 * every rank ends with the whole model. */
#pragma once

#include "base/cost.h"
#include "base/observer.h"
#include "base/split.h"
#include "solvers/patches.h"

typedef struct {
    ksv_team *team;
    const ksv_samples *rows; /* their trend is left to the caller, but for logits */
    /* With no list, all rows are training rows. The others are learnt too, but first predicted from
     * the training rows alone: they come last in each patch, so that costs next to nothing. */
    ksv_split split;
    const ksv_kernel *kernel;
    double ridge;
    double curvature;   /* of the softmax loss, as in solvers/softmax.h; 0 for least squares */
    bool only_predicts; /* the held rows, and leaves no model */
    size_t size;        /* of a patch; 0 for the usual */
    ksv_observer observer;
    double done_before, share; /* of the work that it follows */

    /* These are found. */
    double *sums, *deviations; /* [held row][output] */
    double squared_norm;       /* the patches' own, in proportion to their rows */
} ksv_patch_fit;

/* `owner` owns the patches, and what is found. */
void ksv_fit_patches(ksv_scope *owner, ksv_patch_fit *fit, ksv_patches *patches);
ksv_cost ksv_patches_cost(const ksv_shape *shape, size_t size);
