/* A second model, on ramps of the inputs, which suits a target with steps. The two are blended in
 * the shares that their leave-one-out errors favour. */
#pragma once

#include "pipeline/pipeline.h"
#include "pipeline/ramps.h"
#include "selection/auto/optimiser.h"

typedef struct ksv_steps {
    ksv_ramps *ramps;
    ksv_choice choice; /* whose target warp is the first model's */
    double share;
} ksv_steps;

/* NULL unless it helps `best`. */
const ksv_steps *ksv_consider_steps(ksv_scope *owner, const ksv_optimiser *optimiser,
                                    const ksv_split *split, ksv_candidate *best);
/* As ksv_with_trend_of. A trend on the ramps could else hold each row's own target. */
const ksv_steps *ksv_steps_with_trend_of(ksv_scope *scope, const ksv_tuning *tuning,
                                         const ksv_steps *self, const ksv_split *split);
/* Blends its predictions of a split's held rows into the first model's. */
void ksv_blend_held(ksv_scope *scope, const ksv_tuning *tuning, const ksv_steps *self,
                    ksv_split split, ksv_held held);
/* Trains it, in `brief`, and returns the blend with the first model, which `owner` owns. */
ksv_predictor ksv_blend_with_steps(ksv_scope *owner, ksv_scope *brief, const ksv_tuning *tuning,
                                   const ksv_steps *self, ksv_split split, ksv_pipeline first);
