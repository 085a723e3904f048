/* The arrays that compute a study's missing runs: their tasks, nodes, ranks and threads. */
#pragma once

#include "cluster/scripts.h"
#include "study/forecast.h"

typedef struct {
    ksv_scope *scope;
    ksv_settings site;
    const ksv_study *study;
    const ksv_forecast *forecasts;
    const int8_t *outcomes; /* of each run, as stored */
} ksv_workload;

enum { KSV_ARRAYS = 2 };

/* An array that is not needed has no tasks. Refuses runs that do not fit in the site's nodes. */
void ksv_lay_out(const ksv_workload *work, ksv_script arrays[KSV_ARRAYS]);
