/* What a run can record after a step. Each metric is a type table, whether it is built in or comes
 * from a plug-in. */
#pragma once

#include "base/clock.h"
#include "pipeline/pipeline.h"
#include "problems/problem.h"
#include "training/errors.h"
#include "trial/run.h"

/* What a configuration must have for a metric to mean something. */
enum {
    KSV_NEEDS_TESTS = 1 << 0,
    KSV_NEEDS_CLASSES = 1 << 1,
    KSV_NEEDS_SYMBOLS = 1 << 2,
    KSV_NEEDS_CLEAN_TARGETS = 1 << 3,
    KSV_NEEDS_EQUAL_WEIGHTS = 1 << 4,
    KSV_NEEDS_STREAM = 1 << 5,
    KSV_NEEDS_OUR_SUM = 1 << 6,
    KSV_NEEDS_SIZE = 1 << 7,
    KSV_NEEDS_SPACE = 1 << 8,
    KSV_NEEDS_CENTRES = 1 << 9,
    KSV_NEEDS_NETWORK = 1 << 10,
    KSV_NEEDS_ARITHMETIC = 1 << 11
};

typedef struct ksv_metric_type ksv_metric_type;

/* A run at one of its records. */
typedef struct {
    const ksv_metric_type *metric;
    ksv_scope *scope; /* lasts as long as the run */
    /* The metric's own, and NULL at first. No checkpoint holds it, so it must change no result. */
    void **cache;
    const ksv_recording *recording;
    const ksv_pipeline *pipeline;
    const ksv_learner *learner;
    const ksv_data *data, *scaled; /* prepared, and as the scaling left them */
    size_t rows_seen;
    ksv_errors train;          /* of a stream learner, those of all its predictions so far */
    ksv_errors recent, excess; /* since the last record, against the targets and the clean ones */
    ksv_seconds training, predicting;
    double stream_operations;
} ksv_run_state;

struct ksv_metric_type {
    ksv_component about; /* the summary is the meaning that a result file gives */
    unsigned needs;
    /* By every rank of the team. NaN if there is no value. NULL for those that the scorer finds. */
    double (*measure)(const ksv_run_state *at);
    /* Optional. Adds that of all records to a run's cost. */
    void (*add_cost)(ksv_cost *cost, const ksv_learner_type *learner, const ksv_shape *shape);
    const void *rule; /* a plug-in's function */
};
