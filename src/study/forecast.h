/* How long a study's runs will take on this machine. The operation counts are scaled by pilot runs,
 * which also tell what no count can: how many centres the data will need, and what a plug-in does.
 * A forecast differs from call to call, so no schedule rests on it. */
#pragma once

#include "study/estimate.h"

/* Through a part and into the result file. */
#define KSV_SAVED_BYTES_A_SECOND 3e8

typedef struct {
    ksv_cost expected; /* up to where a tolerance is likely to end the run */
    double seconds;    /* of one run on one rank */
} ksv_forecast;

/* One for each configuration. Takes about five seconds at most, or longer on a busy machine. */
ksv_forecast *ksv_forecast_study(ksv_scope *scope, const ksv_study *study);
double ksv_forecast_seconds(const ksv_forecast *forecast, size_t team_size);
