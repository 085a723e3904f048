/* What rff_vaw takes from rff_rls. */
#pragma once

#include "learners/learner.h"
#include "solvers/recursion.h"

typedef struct {
    ksv_recursion belief;
    double ridge, forgetting;
    double prior; /* ρ */
} ksv_rls;

void ksv_rls_start(ksv_learner *learner);
void ksv_rls_learn(ksv_learner *learner, const ksv_samples *block, double *predictions);
void ksv_rls_serialise(ksv_learner *learner, ksv_archive *archive);
