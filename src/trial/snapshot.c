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
    size_t tests = data->test.count;
    ksv_snapshot snapshot = {
        .tests = tests, .centres = ksv_model_support(model), .inputs = data->train.inputs};
    double *out = snapshot.values = ksv_alloc(scope, ksv_snapshot_size(&snapshot), sizeof *out);
    for (size_t i = 0; i < tests; i++)
        out = put_inputs(data, scaled->test.x + i * snapshot.inputs, out);
    memcpy(out, targets, tests * sizeof *out);
    ksv_estimator_restore(estimator, &data->test, out);
    ksv_estimator_predict(estimator, scope, &data->test, out + tests);
    out += 2 * tests;
    for (size_t j = 0; j < model->count && !model->features; j++)
        if (model->weights[j] != 0)
            out = put_inputs(data, ksv_row(&scaled->train, model->rows[j]), out);
    return snapshot;
}
