/* Compares candidates by their predictions of rows that they have not learnt: of the validation
 * rows, by a quick run of the learner, or without any of each training row from the others. */
#pragma once

#include "selection/auto/optimiser.h"

typedef struct {
    ksv_optimiser *optimiser;
    const ksv_split *split;
} ksv_comparison;

/* By how many standard errors the rows prefer the fresh candidate. */
double ksv_paired_t(const ksv_comparison *comparison, ksv_candidate *fresh, ksv_candidate *old);
/* The same for these predictions of the outputs from `first` to before `end`. */
double ksv_t_of(ksv_scope *scope, const ksv_samples *rows, const double *fresh, const double *old,
                size_t first, size_t end);
/* Of predictions, with the weights of the rows and of the outputs. */
double ksv_squared_error(const ksv_samples *rows, const double *values);
