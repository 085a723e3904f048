/* Sums of prediction errors. They are formed tile by tile and then added in the order of the
 * tiles, so sharding changes no bit. */
#ifndef KSV_ERRORS_H
#define KSV_ERRORS_H

#include "base/team.h"
#include "numeric/loops.h"

#include <math.h>

typedef struct {
    double squares, largest, wrong;
} ksv_errors;

static inline void ksv_errors_add(ksv_errors *errors, double prediction, double target) {
    double error = fabs(target - prediction);
    errors->squares += error * error;
    errors->largest = error > errors->largest ? error : errors->largest;
    errors->wrong += (prediction > 0) != (target > 0);
}

ksv_errors ksv_errors_of(const ksv_loops *loops, const double *predictions, const double *targets,
                         size_t count);
/* `parts` is [tile][sum]: each member has filled its own tiles and zeroed the rest. Leaves the
 * totals in the first tile's place. */
void ksv_errors_total(ksv_team *team, ksv_errors *parts, size_t tiles, size_t sums);

#endif
