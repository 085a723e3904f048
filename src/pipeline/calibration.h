/* What a model made of rows that it had not learnt. Its probabilities and intervals rest on that.
 */
#pragma once

#include "pipeline/conformal.h"
#include "pipeline/widths.h"

#include <stdatomic.h>

/* The logarithms of the two factors in pipeline/probabilities.c, as a stream learns them. */
typedef struct {
    double rows, logarithms[2], information[3];
} ksv_factors;

/* Those that are likeliest for so many rows. Threads that find them at once find the same. */
typedef struct {
    atomic_size_t count;
    _Atomic double logarithms[2];
} ksv_kept_factors;

typedef struct {
    ksv_scope *scope;
    size_t inputs, outputs; /* prepared */
    bool is_classification;
    size_t training_rows; /* of a fit */
    /* In a classifier, each row is its outputs and its true class. In a regression, it is each
     * output's error over the deviation that the model gave it. */
    size_t count;
    double *rows;
    ksv_kept_factors *kept_factors;
    double *noise; /* each output's root mean square residual on its own rows; may be NULL */
    /* Where the centres do not show them: prepared rows that it learnt, so that others can be
     * suggested. */
    size_t run_count;
    double *runs;
    ksv_widths *widths; /* NULL unless the error bars follow the place */
    /* A stream has one of these in place of `rows`, once it has predicted some. */
    ksv_conformal *conformal; /* for each output */
    ksv_memo exponentials;    /* for those; not saved */
    ksv_factors *factors;
    /* An error of a forecast for further steps is known only so many rows later, and waits. */
    size_t delay, waiting_count;
    double *waiting;
} ksv_calibration;

#define KSV_MOST_RUNS ((size_t)4000)

/* `schema` may be NULL. */
static inline ksv_calibration ksv_calibration_new(ksv_scope *scope, size_t inputs, size_t outputs,
                                                  const ksv_schema *schema) {
    return (ksv_calibration){.scope = scope,
                             .inputs = inputs,
                             .outputs = outputs,
                             .kept_factors = ksv_alloc(scope, 1, sizeof(ksv_kept_factors)),
                             .is_classification = schema && schema->is_classification,
                             .delay =
                                 schema && ksv_is_series(schema) ? ksv_horizon_of(schema) - 1 : 0};
}

/* One row. `targets` matter only in a classifier. When it is full, the older half goes. */
void ksv_calibration_add(ksv_calibration *self, const double *values, const double *targets);
/* A stream's first predictions follow from the order of its rows more than from what they hold, so
 * they calibrate no probabilities. */
enum { KSV_WARM_UP_ROWS = 64 };
/* What a stream predicted for these rows, the last of the `seen` that it has learnt. */
void ksv_calibrate_stream(ksv_calibration *self, const double *values, const ksv_samples *rows,
                          size_t seen);
void ksv_calibration_serialise(ksv_calibration *self, const ksv_archive *archive);

/* Of a regression's output: the factor on the deviation that its rows bear out, and the score that
 * holds this share of them. Without rows, those of a normal distribution. */
double ksv_calibrated_factor(ksv_scope *scope, const ksv_calibration *self, size_t output);
double ksv_calibrated_quantile(ksv_scope *scope, const ksv_calibration *self, size_t output,
                               double level);

/* From the outputs of so many rows. The likeliest class is always that of the outputs. */
void ksv_probabilities_of(ksv_scope *scope, const ksv_calibration *self, const double *values,
                          size_t count, double *probabilities);
/* Takes one Newton step from a stream's outputs for a row of this class. */
void ksv_learn_factors(ksv_calibration *self, const double *values, size_t truth);
/* A stream of format 2 kept its rows. Their later half gives the factors, which replace them. */
void ksv_rows_to_factors(ksv_scope *scope, ksv_calibration *self);
