#pragma once

#include "pipeline/pipeline.h"
#include "problems/problem.h"
#include "trial/run.h"

/* From prepared data, and the same as the scaling left them. */
ksv_snapshot ksv_snapshot_take(ksv_scope *scope, const ksv_pipeline *pipeline, const ksv_data *data,
                               const ksv_data *scaled);
