/* Whether a table is so dense that patches predict it better than greedy centres do. */
#pragma once

#include "selection/auto/optimiser.h"

/* If they do, it replaces the choice, which is that of `best`, by one that `owner` owns. The
 * split's test rows have no say. */
void ksv_consider_patches(ksv_scope *owner, ksv_optimiser *optimiser, const ksv_split *split,
                          const ksv_candidate *best, ksv_choice *choice);
