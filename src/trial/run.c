#include "trial/run.h"

#include <math.h>

const char *const ksv_metric_names[] = {"test_mse",
                                        "test_max_error",
                                        "test_error_rate",
                                        "train_mse",
                                        "train_max_error",
                                        "support_vectors",
                                        "stored_samples",
                                        "updates",
                                        "rkhs_norm",
                                        "train_seconds",
                                        "test_seconds",
                                        "online_mse",
                                        "train_cpu_seconds",
                                        "test_cpu_seconds",
                                        "disagreement",
                                        "bit_error_rate",
                                        NULL};
const char *const ksv_metric_meanings[] = {
    "mean squared error on the test set",
    "largest absolute error on the test set",
    "share of the test set that is misclassified",
    "mean squared training error",
    "largest absolute training error",
    "centres with a weight other than 0",
    "samples that the learner keeps",
    "steps that changed the model",
    "norm of the model in the kernel's space",
    "cumulative training time without scoring",
    "time of one plain prediction of the test set",
    "mean squared error, before learning, of the samples since the last record",
    "processor time of train_seconds, over all threads and ranks",
    "processor time of test_seconds, over all threads",
    "mean squared distance of a network's nodes from their average",
    "share of the test set's bits whose prediction has the wrong sign"};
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

ksv_run ksv_run_new(ksv_scope *scope, size_t records, size_t outputs) {
    ksv_run run = {.records = records,
                   .values = ksv_alloc(scope, records, KSV_METRICS * sizeof(double))};
    run.outputs = outputs;
    run.output_facts =
        outputs ? ksv_alloc(scope, outputs, KSV_OUTPUT_FACTS * sizeof(double)) : NULL;
    ksv_fill_nan(run.output_facts, outputs * KSV_OUTPUT_FACTS);
    ksv_fill_nan(run.facts, KSV_FACTS);
    ksv_fill_nan(run.values, records * KSV_METRICS);
    return run;
}
