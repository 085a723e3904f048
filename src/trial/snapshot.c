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
    for (size_t i = 0; i < tests; i++)
        out = put_inputs(data, scaled->test.x + i * snapshot.inputs, out);
    double *values =
        memcpy(ksv_alloc(scope, 2 * size, sizeof *values), targets, size * sizeof *values);
    ksv_estimator_restore(estimator, &data->test, values);
    ksv_estimator_predict(estimator, scope, &data->test, values + size);
    if (width < model->outputs)
        ksv_choose_labels(data->encoding, values, 2 * tests);
    out = (double *)memcpy(out, values, 2 * tests * width * sizeof *out) + 2 * tests * width;
    ksv_release(values);
    for (size_t p = 0; p < ksv_part_count(model); p++) {
        const ksv_model *part = ksv_part_of(model, p);
        for (size_t j = 0; j < part->count && !part->features; j++)
            if (ksv_model_supports(part, j))
                out = put_inputs(data, ksv_row(&scaled->train, part->rows[j]), out);
    }
    return snapshot;
}
