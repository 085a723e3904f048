/* Tries warps and a linear map on the best candidate, which has a kernel, and keeps those that
 * help. */
#pragma once

#include "selection/auto/comparison.h"

enum { KSV_EVALUATIONS = 15, KSV_LAST_EVALUATIONS = 10 };

typedef struct {
    ksv_optimiser optimiser;
    ksv_comparison comparison;
    ksv_candidate best;
    double dispersion; /* of classes */
} ksv_auto_search;

/* A first candidate, to be optimised by its leave-one-out errors. */
ksv_candidate ksv_candidate_by_errors(ksv_auto_search *self, ksv_form form);
void ksv_enrich_by_validation(ksv_auto_search *self);
/* Without validation rows. No random split then has a say in the model. */
void ksv_enrich_by_evidence(ksv_auto_search *self);
/* The best candidate with a warp of the target, whose softness is 0 unless it may have one. */
ksv_candidate ksv_with_target_warp(const ksv_auto_search *self);
