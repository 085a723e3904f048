/* What plug-ins' metrics share, in any language. */
#pragma once

#include "kernsieve/plugin.h"
#include "trial/metrics.h"

ksv_metric_type *ksv_plugin_metric_new(ksv_scope *scope, const char *name, const char *summary,
                                       double (*measure)(const ksv_run_state *at),
                                       const void *rule);
/* By every rank of the team, which each get it whole. */
ksv_predictions ksv_predictions_at(ksv_scope *scope, const ksv_run_state *at);
