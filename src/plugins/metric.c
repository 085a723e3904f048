#include "plugins/metric.h"

static void add_cost(ksv_cost *cost, const ksv_learner_type *learner, const ksv_shape *shape) {
    (void)learner;
    double tests = (double)shape->test;
    cost->evaluations += tests * cost->terms * (double)cost->records;
    cost->bytes +=
        KSV_VALUE_BYTES * 2 * tests * (double)(shape->inputs + ksv_max(1, shape->outputs));
}

ksv_metric_type *ksv_plugin_metric_new(ksv_scope *scope, const char *name, const char *summary,
                                       double (*measure)(const ksv_run_state *at),
                                       const void *rule) {
    static const ksv_param *const none[] = {NULL};
    ksv_metric_type type = {.about = {.name = name, .summary = summary, .params = none},
                            .needs = KSV_NEEDS_TESTS,
                            .measure = measure,
                            .add_cost = add_cost,
                            .rule = rule};
    return ksv_duplicate(scope, &type, 1, sizeof type);
}

ksv_predictions ksv_predictions_at(ksv_scope *scope, const ksv_run_state *at) {
    const ksv_samples *test = ksv_test_set(at->data, at->rows_seen);
    ksv_samples shown =
        ksv_pick_rows(scope, ksv_test_set(at->scaled, at->rows_seen), NULL, test->count);
    for (size_t i = 0; i < shown.count && at->pipeline->scaling; i++)
        ksv_scaling_undo(at->pipeline->scaling, ksv_row(&shown, i));
    size_t size = test->count * ksv_outputs(test);
    double *targets = ksv_duplicate(scope, test->y, size, sizeof *targets),
           *values = ksv_alloc(scope, size, sizeof *values);
    ksv_pipeline_values_of_all(scope, at->pipeline, test, values);
    ksv_pipeline_restore(at->pipeline, test, targets);
    ksv_pipeline_restore(at->pipeline, test, values);
    return (ksv_predictions){.rows = test->count,
                             .outputs = ksv_outputs(test),
                             .x = shown.x,
                             .y = targets,
                             .predictions = values,
                             .weights = shown.weights,
                             .size = ksv_learner_size(at->learner)};
}
