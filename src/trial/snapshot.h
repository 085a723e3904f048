#pragma once

#include "pipeline/pipeline.h"
#include "problems/problem.h"
#include "trial/run.h"

/* From prepared data, the same before any warping, and the test targets that are in force. */
ksv_snapshot ksv_snapshot_take(ksv_scope *scope, const ksv_pipeline *pipeline, const ksv_data *data,
                               const ksv_data *scaled, const double *targets);
