/* What one run leaves behind. */
#pragma once

#include "base/samples.h"

#include <math.h>
#include <stdint.h>

/* The order of these enumerations is part of the format of part files: add to the end only. */
typedef enum {
    KSV_TEST_MSE,
    KSV_TEST_MAX_ERROR,
    KSV_TEST_ERROR_RATE,
    KSV_TRAIN_MSE,
    KSV_TRAIN_MAX_ERROR,
    KSV_SUPPORT_VECTORS,
    KSV_STORED_SAMPLES,
    KSV_UPDATES,
    KSV_RKHS_NORM,
    KSV_TRAIN_SECONDS,
    KSV_TEST_SECONDS,
    KSV_ONLINE_MSE,
    KSV_TRAIN_CPU_SECONDS,
    KSV_TEST_CPU_SECONDS,
    KSV_DISAGREEMENT,
    KSV_BIT_ERROR_RATE,
    KSV_EXCESS_MSE,
    KSV_NORMALISED_MSE,
    KSV_REGRET,
    KSV_MAX_POWER,
    KSV_FILL_DISTANCE,
    KSV_OPERATIONS,
    KSV_METRICS,
    /* Those that a study takes from plug-ins are numbered in the order of their names. */
    KSV_FIRST_ADDED_METRIC = 24,
    KSV_METRIC_SLOTS = 32
} ksv_metric;

/* Numbers that a run has once, not at each step. */
typedef enum {
    KSV_SIGMA_USED,
    KSV_LAST_STEP,
    KSV_BASELINE_MSE,
    KSV_BASELINE_ERROR_RATE,
    KSV_CONFLICT_ROW,
    KSV_CONFLICT_OTHER_ROW,
    KSV_TUNE_SECONDS,
    KSV_TUNE_CPU_SECONDS,
    KSV_FACTS
} ksv_fact;

/* Numbers that a run of several outputs has for each, at its end. */
typedef enum {
    KSV_OUTPUT_TEST_MSE,
    KSV_OUTPUT_TEST_MAX_ERROR,
    KSV_OUTPUT_BASELINE_MSE,
    KSV_OUTPUT_FACTS
} ksv_output_fact;

#define KSV_BIT(metric) (1u << (unsigned)(metric))
#define KSV_TEST_METRICS                                                                           \
    (KSV_BIT(KSV_TEST_MSE) | KSV_BIT(KSV_TEST_MAX_ERROR) | KSV_BIT(KSV_TEST_ERROR_RATE) |          \
     KSV_BIT(KSV_BIT_ERROR_RATE) | KSV_BIT(KSV_NORMALISED_MSE))
#define KSV_TRAIN_TIMINGS (KSV_BIT(KSV_TRAIN_SECONDS) | KSV_BIT(KSV_TRAIN_CPU_SECONDS))
#define KSV_TEST_TIMINGS (KSV_BIT(KSV_TEST_SECONDS) | KSV_BIT(KSV_TEST_CPU_SECONDS))
/* What a run costs is no part of its result, so recomputed runs may differ in these. */
#define KSV_COSTS (KSV_TRAIN_TIMINGS | KSV_TEST_TIMINGS | KSV_BIT(KSV_OPERATIONS))
/* What "all" means in a study. It never gains a metric that an earlier study could record. */
#define KSV_USUAL_METRICS ((KSV_BIT(KSV_DISAGREEMENT + 1) - 1) & ~KSV_TEST_TIMINGS)

_Static_assert(KSV_METRICS <= KSV_FIRST_ADDED_METRIC, "a mask has a bit for each metric");

/* The lists of names end with NULL. */
extern const char *const ksv_fact_names[], *const ksv_fact_meanings[];
extern const char *const ksv_output_fact_names[], *const ksv_output_fact_meanings[];
extern const char *const ksv_outcome_names[];

/* A configuration records the multiples of `every`, and its last planned step. */
typedef struct {
    size_t planned, every;
    unsigned metrics;
    double regret_ridge;
} ksv_recording;

/* Trial 0's final model, in the data's own units. */
typedef struct {
    size_t tests, centres, inputs;
    size_t outputs; /* as the run's */
    /* The test inputs, test targets, predictions and centres, one after the other. */
    double *values;
} ksv_snapshot;

enum { KSV_USED_NAME_BYTES = 40 };

/* The value that tuning chose for a parameter: a number, or the index of a choice. */
typedef struct {
    char name[KSV_USED_NAME_BYTES]; /* such as "ridge_used" */
    double value;
} ksv_used;

typedef struct {
    ksv_outcome outcome;
    double facts[KSV_FACTS];
    size_t records;
    unsigned metrics;
    double *values;        /* a curve of NaN, and then one for each metric in that mask */
    size_t outputs;        /* 0 unless it is a regression with several */
    double *output_facts;  /* [fact][output] */
    ksv_snapshot snapshot; /* its values are NULL if there is none */
    size_t used_count;
    ksv_used *used; /* but for sigma, which is a fact */
    size_t model_size;
    void *model; /* as from ksv_to_bytes; NULL if it is not kept */
} ksv_run;

static inline size_t ksv_record_count(const ksv_recording *recording) {
    return ksv_ceil_div(recording->planned, recording->every);
}

static inline size_t ksv_record_step(const ksv_recording *recording, size_t record) {
    return ksv_min((record + 1) * recording->every, recording->planned);
}

/* To be written only if the run has the metric. */
static inline double *ksv_curve(const ksv_run *run, size_t metric) {
    size_t earlier = (size_t)__builtin_popcount(run->metrics & (KSV_BIT(metric) - 1));
    return run->values + (run->metrics & KSV_BIT(metric) ? (1 + earlier) * run->records : 0);
}

/* Does nothing if the run lacks the metric. */
static inline void ksv_run_set(ksv_run *run, size_t metric, size_t record, double value) {
    if (run->metrics & KSV_BIT(metric))
        ksv_curve(run, metric)[record] = value;
}

static inline size_t ksv_snapshot_size(const ksv_snapshot *snapshot) {
    return (snapshot->tests + snapshot->centres) * snapshot->inputs +
           2 * snapshot->tests * ksv_max(1, snapshot->outputs);
}

/* All NaNs count as the same. */
static inline bool ksv_bits_differ(double a, double b) {
    return !(isnan(a) && isnan(b)) && (a != b || signbit(a) != signbit(b));
}

/* NaN if the run has none of that name. */
double ksv_used_value(const ksv_run *run, const char *name);
/* A run that has not happened: all its numbers are NaN. */
ksv_run ksv_run_new(ksv_scope *scope, size_t records, size_t outputs, unsigned metrics);
