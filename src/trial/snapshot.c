#include "trial/snapshot.h"

static double *put_inputs(const ksv_data *data, const double *x, double *out) {
    memcpy(out, x, data->train.inputs * sizeof *out);
    if (data->encoding)
        ksv_scaling_undo(data->encoding, out);
    return out + data->train.inputs;
}

ksv_snapshot ksv_snapshot_take(ksv_scope *scope, const ksv_estimator *estimator,
                               const ksv_data *data, const ksv_data *scaled,
                               const double *targets) {
    const ksv_model *model = &estimator->learner->model;
    size_t tests = data->test.count, width = data->encoding ? ksv_answer_width(data->encoding) : 1,
           size = tests * model->outputs;
    ksv_snapshot snapshot = {.tests = tests,
                             .centres = ksv_model_support(model),
                             .inputs = data->train.inputs,
                             .outputs = width > 1 ? width : 0};
    double *out = snapshot.values = ksv_alloc(scope, ksv_snapshot_size(&snapshot), sizeof *out);
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_samples shown = scaled->test, test = ksv_whole_rows(brief, &data->test);
    shown.inputs = snapshot.inputs; /* they were scaled in place */
    shown = ksv_whole_rows(brief, &shown);
    for (size_t i = 0; i < tests; i++)
        out = put_inputs(data, ksv_row(&shown, i), out);
    double *values =
        memcpy(ksv_alloc(scope, 2 * size, sizeof *values), targets, size * sizeof *values);
    ksv_estimator_restore(estimator, &data->test, values);
    ksv_estimator_predict(estimator, scope, &test, values + size);
    if (width < model->outputs)
        ksv_choose_labels(data->encoding, values, 2 * tests);
    out = (double *)memcpy(out, values, 2 * tests * width * sizeof *out) + 2 * tests * width;
    ksv_release(values);
    for (size_t p = 0; p < ksv_part_count(model); p++) {
        const ksv_model *part = ksv_part_of(model, p);
        size_t count = part->features || part->answer ? 0 : part->count;
        ksv_samples centres = ksv_pick_rows(brief, &scaled->train, part->rows, count);
        for (size_t j = 0; j < count; j++)
            if (ksv_model_supports(part, j))
                out = put_inputs(data, ksv_row(&centres, j), out);
    }
    ksv_scope_free(brief);
    return snapshot;
}
