/* Sums of prediction errors. They are formed tile by tile and then added in the order of the
 * tiles, so sharding changes no result. */
#pragma once

#include "base/team.h"
#include "numeric/loops.h"
#include "pipeline/scaling.h"

#include <math.h>

typedef struct {
    double squares, largest, wrong, weight; /* the sums are weighted */
} ksv_errors;

static inline void ksv_errors_add(ksv_errors *errors, double prediction, double target,
                                  double weight) {
    double error = fabs(target - prediction);
    errors->squares += weight * error * error;
    errors->largest = error > errors->largest && weight > 0 ? error : errors->largest;
    errors->wrong += (prediction > 0) != (target > 0) ? weight : 0;
    errors->weight += weight;
}

void ksv_errors_merge(ksv_errors *into, const ksv_errors *from);
/* What errors are measured between: prepared values, which differ as the table's own do, unless the
 * target is logged. `scaling` may be NULL. */
static inline double ksv_scored_value(const ksv_scaling *scaling, size_t output, double value) {
    return scaling && scaling->schema->targets[output].is_logged
               ? ksv_raw_target(scaling, output, value)
               : value;
}

/* Of one row's prepared values. Its squared error is the mean of its outputs', and it is wrong if
 * it gives another class, or without classes by the share of its wrong signs. `by_output` gets each
 * output's errors, unless it is NULL. */
void ksv_errors_add_row(ksv_errors *errors, ksv_errors *by_output, const ksv_scaling *scaling,
                        const double *predictions, const double *targets, double weight);
/* The same for one of these rows, which may have several outputs without a scaling. */
void ksv_errors_add_sample(ksv_errors *errors, ksv_errors *by_output, const ksv_scaling *scaling,
                           const double *predictions, const ksv_samples *rows, size_t row);
/* The same for all these rows, in the target's own units. */
ksv_errors ksv_errors_in_units(const ksv_scaling *scaling, const ksv_loops *loops,
                               const double *predictions, const ksv_samples *rows);
/* `parts` is [tile][sum]: each rank has filled its own tiles and zeroed the rest. Leaves the
 * totals in the first tile's place. */
void ksv_errors_total(ksv_team *team, ksv_errors *parts, size_t tiles, size_t sums);
