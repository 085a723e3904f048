/* Compares candidates on the validation rows, which neither has seen, by a quick run of the
 * learner. */
#pragma once

#include "selection/auto/candidate.h"

typedef struct {
    ksv_scope *scope;
    const ksv_tuning *tuning;
    const ksv_split *split;
} ksv_comparison;

/* By how many standard errors those rows prefer the fresh candidate; 0 if there are none. */
double ksv_paired_t(const ksv_comparison *comparison, ksv_candidate *fresh, ksv_candidate *old);
/* The bias correction of the candidate's target warp, with which the predictions of those rows have
 * their mean. */
double ksv_bias_correction(const ksv_comparison *comparison, ksv_candidate *candidate);
