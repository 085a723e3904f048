/* A category with many levels as one input: each level's mean target, shrunk towards 0 by as much
 * as its few rows call for (Micci-Barreca, 2001). An unknown level gets 0. */
#pragma once

#include "pipeline/scaling.h"

typedef struct ksv_target_encoding ksv_target_encoding;

extern const ksv_transform_type ksv_target_encoding_transform;

/* Of the codes among the scaled inputs. Every level has the value 0 so far. */
ksv_target_encoding *ksv_target_encoding_new(ksv_scope *scope, const ksv_scaling *scaling);
/* Learns the levels from the split's rows, with `targets` in place of theirs. Returns those rows,
 * each encoded without its own target or any of a later part; training rows get that from ten
 * folds. */
ksv_samples ksv_cross_fit(ksv_scope *scope, ksv_target_encoding *self, const ksv_samples *scaled,
                          const double *targets, const ksv_split *split);
