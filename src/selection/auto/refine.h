#pragma once

#include "selection/auto/criterion.h"

/* Moves a candidate's free numbers to where its criterion is best, in at most so many evaluations.
 */
void ksv_refine(ksv_scope *scope, const ksv_tuning *tuning, const ksv_blocking *blocking,
                size_t evaluations, ksv_candidate *candidate);
