#include "trial/run.h"

#include <math.h>

const char *const ksv_fact_names[] = {
    "sigma_used",          "last_step",        "baseline_mse",
    "baseline_error_rate", "conflict_row",     "conflict_other_row",
    "tune_seconds",        "tune_cpu_seconds", NULL};
const char *const ksv_fact_meanings[] = {
    "the kernel's length scale, with auto resolved",
    "step at which the run ended or failed",
    "test MSE of predicting the training mean",
    "test error rate of predicting the larger training class",
    "a row that made the run infeasible: its line in the table, or its number from 1",
    "the row that it contradicts",
    "time of tuning, which train_seconds leaves out",
    "processor time of tune_seconds, over all threads and ranks"};
const char *const ksv_output_fact_names[] = {"output_test_mse", "output_test_max_error",
                                             "output_baseline_mse", NULL};
const char *const ksv_output_fact_meanings[] = {
    "mean squared test error of each output, at the last step",
    "largest absolute test error of each output, at the last step",
    "test MSE of predicting each output's training mean"};
const char *const ksv_outcome_names[] = {"missing",  "finished",   "converged", "diverged",
                                         "singular", "infeasible", NULL};

double ksv_used_value(const ksv_run *run, const char *name) {
    for (size_t i = 0; i < run->used_count; i++)
        if (strncmp(run->used[i].name, name, KSV_USED_NAME_BYTES) == 0)
            return run->used[i].value;
    return NAN;
}

ksv_run ksv_run_new(ksv_scope *scope, size_t records, size_t outputs, unsigned metrics) {
    size_t curves = 1 + (size_t)__builtin_popcount(metrics);
    ksv_run run = {.records = records,
                   .metrics = metrics,
                   .values = ksv_alloc(scope, records, curves * sizeof(double))};
    run.outputs = outputs;
    run.output_facts =
        outputs ? ksv_alloc(scope, outputs, KSV_OUTPUT_FACTS * sizeof(double)) : NULL;
    ksv_fill_nan(run.output_facts, outputs * KSV_OUTPUT_FACTS);
    ksv_fill_nan(run.facts, KSV_FACTS);
    ksv_fill_nan(run.values, records * curves);
    return run;
}
