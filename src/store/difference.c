#include "store/difference.h"

#include "store/inventory.h"

const char *ksv_results_path(ksv_scope *scope, const char *path) {
    const char *inside = ksv_path(scope, path, KSV_RESULTS_NAME);
    return ksv_exists(inside) ? inside : path;
}

static const char *curve_difference(ksv_scope *scope, ksv_results *results, size_t config,
                                    size_t trial, const ksv_run *other, size_t metric) {
    size_t count;
    const int64_t *steps = ksv_results_steps(results, &count);
    const double *stored = ksv_results_row(results, config, trial, metric);
    const char *name = ksv_metric_at(ksv_results_catalog(results)->added, metric)->about.name;
    double *expected = ksv_alloc(scope, count, sizeof *expected);
    ksv_results_spread(results, config, other, metric, expected);
    for (size_t i = 0; i < count; i++)
        if (ksv_bits_differ(stored ? stored[i] : NAN, expected[i]))
            return ksv_format(scope, "%s at step %lld is %.17g against %.17g", name,
                              (long long)steps[i], stored ? stored[i] : NAN, expected[i]);
    return NULL;
}

/* Runs from 0.1.0 lack one metric. */
static bool predates(const ksv_run *run, size_t metric) {
    return metric == KSV_ONLINE_MSE && isnan(*ksv_curve(run, metric));
}

static const char *choice_difference(ksv_scope *scope, const ksv_run *first,
                                     const ksv_run *second) {
    for (size_t i = 0; i < first->used_count + second->used_count; i++) {
        const char *name =
            i < first->used_count ? first->used[i].name : second->used[i - first->used_count].name;
        double a = ksv_used_value(first, name), b = ksv_used_value(second, name);
        if (ksv_bits_differ(a, b))
            return ksv_format(scope, "%s is %.17g against %.17g", name, a, b);
    }
    return NULL;
}

const char *ksv_run_difference(ksv_scope *scope, ksv_results *results, size_t config, size_t trial,
                               const ksv_run *other) {
    ksv_run run = ksv_results_get(results, scope, config, trial);
    if (run.outcome != other->outcome)
        return ksv_format(scope, "status is %s against %s", ksv_outcome_names[run.outcome],
                          ksv_outcome_names[other->outcome]);
    const char *choice = choice_difference(scope, &run, other);
    if (choice)
        return choice;
    if (run.records != other->records)
        return "the recorded steps differ";
    for (size_t metric = 0; metric < KSV_METRIC_SLOTS; metric++) {
        const char *found = !ksv_metric_at(ksv_results_catalog(results)->added, metric) ||
                                    (KSV_BIT(metric) & KSV_COSTS) || predates(&run, metric) ||
                                    predates(other, metric)
                                ? NULL
                                : curve_difference(scope, results, config, trial, other, metric);
        if (found)
            return found;
    }
    for (size_t i = 0; i < KSV_FACTS; i++)
        if (i != KSV_TUNE_SECONDS && i != KSV_TUNE_CPU_SECONDS &&
            ksv_bits_differ(run.facts[i], other->facts[i]))
            return ksv_format(scope, "%s is %.17g against %.17g", ksv_fact_names[i], run.facts[i],
                              other->facts[i]);
    for (size_t i = 0; i < KSV_OUTPUT_FACTS * run.outputs; i++)
        if (run.outputs != other->outputs ||
            ksv_bits_differ(run.output_facts[i], other->output_facts[i]))
            return ksv_format(scope, "%s differs", ksv_output_fact_names[i / run.outputs]);
    size_t size = ksv_snapshot_size(&run.snapshot);
    bool is_same = size == ksv_snapshot_size(&other->snapshot);
    for (size_t i = 0; i < size && is_same; i++)
        is_same = !ksv_bits_differ(run.snapshot.values[i], other->snapshot.values[i]);
    return is_same ? NULL : "the snapshots differ";
}
