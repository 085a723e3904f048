/* The metrics that there are, by number and by name. */
#pragma once

#include "trial/metric_type.h"

/* Those of the loaded plug-ins. Ends with NULL. */
extern const ksv_metric_type *const *ksv_plugin_metrics;

/* The metrics that a study takes from plug-ins, from KSV_FIRST_ADDED_METRIC on. */
typedef struct {
    size_t count;
    const ksv_metric_type *types[KSV_METRIC_SLOTS - KSV_FIRST_ADDED_METRIC];
} ksv_added_metrics;

/* NULL if no metric has that number. `added` may be NULL. */
const ksv_metric_type *ksv_metric_at(const ksv_added_metrics *added, size_t number);
/* KSV_METRIC_SLOTS if none has that name. */
size_t ksv_metric_number(const ksv_added_metrics *added, const char *name);
/* The first need that the problem and the learner do not meet, in words; NULL if they meet all. */
const char *ksv_unmet_need(const ksv_metric_type *metric, const ksv_problem *problem,
                           const ksv_learner_type *learner);
