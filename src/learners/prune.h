/* Forgetting without a quadratic problem: centres leave an interpolant, the least harmful first,
 * while every row stays within the tolerance. */
#pragma once

#include "learners/learner.h"
#include "numeric/cholesky.h"

/* `factor` is of the centres' kernel matrix, and stays so. Leaves the model finalised. */
void ksv_prune(ksv_learner *learner, ksv_triangle *factor, double tolerance);
