/* What the optimiser minimises: a candidate's evidence or left-out error on a sample, with its
 * prior.
 */
#pragma once

#include "selection/auto/candidate.h"

/* Values compare only under the same blocking. */
typedef struct {
    const ksv_sample *sample;
    size_t rows;                    /* in a block, at most */
    const ksv_candidate *candidate; /* whose neighbours form the blocks */
} ksv_blocking;

typedef struct ksv_criterion ksv_criterion;

/* For candidates that differ from this one only in their numbers. */
ksv_criterion *ksv_criterion_new(ksv_scope *scope, const ksv_tuning *tuning,
                                 const ksv_blocking *blocking, const ksv_candidate *candidate);
/* Sets the candidate's beta and its value, which is infinite if rounding defeats it. */
void ksv_criterion_weigh(ksv_scope *scope, ksv_criterion *criterion, ksv_candidate *candidate,
                         double *gradient);
/* What it predicts for each row of the sample from the others, before any target warp is undone;
 * NaN if rounding defeats it. Sets its beta. */
double *ksv_left_out_values(ksv_scope *scope, const ksv_tuning *tuning,
                            const ksv_blocking *blocking, ksv_candidate *candidate);
