/* Test errors at each recorded step, without predicting afresh each time.
 *
 * A model that only gains centres adds their columns to running predictions. For any other, the
 * weights of a batch of records are set aside; each kernel column or feature is then evaluated once
 * for the batch, and one product gives all its predictions. No matrix over the test set is kept.
 * A model of several outputs is plainly predicted at each record. */
#pragma once

#include "base/checkpoint.h"
#include "pipeline/pipeline.h"
#include "problems/problem.h"
#include "trial/run.h"

/* The most records in a batch, and the most weights. */
#define KSV_SCORER_BATCH ((size_t)252)
#define KSV_SCORER_WEIGHTS ((size_t)1 << 22)

typedef struct ksv_scorer ksv_scorer;

/* All arguments must outlive the scorer, which writes the test metrics of `run`. */
ksv_scorer *ksv_scorer_new(ksv_scope *scope, const ksv_pipeline *pipeline, const ksv_data *data,
                           ksv_run *run);
/* Notes the model as it stands, for the next record. */
void ksv_scorer_record(ksv_scorer *scorer, size_t step);
/* Completes every record so far. */
void ksv_scorer_flush(ksv_scorer *scorer);
void ksv_scorer_serialise(ksv_scorer *scorer, ksv_archive *archive);
