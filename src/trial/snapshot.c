#include "trial/snapshot.h"

static double *put_inputs(const ksv_pipeline *pipeline, const ksv_samples *rows, size_t row,
                          double *out) {
    memcpy(out, ksv_row(rows, row), rows->inputs * sizeof *out);
    if (pipeline->scaling)
        ksv_scaling_undo(pipeline->scaling, out);
    return out + rows->inputs;
}

ksv_snapshot ksv_snapshot_take(ksv_scope *scope, const ksv_pipeline *pipeline, const ksv_data *data,
                               const ksv_data *scaled) {
    const ksv_learner *learner = ksv_learner_of(pipeline);
    size_t tests = data->test.count,
           width = data->schema ? ksv_answer_width(data->schema) : learner->model.outputs,
           size = tests * learner->model.outputs;
    ksv_snapshot snapshot = {.tests = tests,
                             .centres = ksv_learner_support(learner),
                             .inputs = scaled->train.inputs,
                             .outputs = width > 1 ? width : 0};
    double *out = snapshot.values = ksv_alloc(scope, ksv_snapshot_size(&snapshot), sizeof *out);
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_samples shown = ksv_whole_rows(brief, &scaled->test),
                test = ksv_whole_rows(brief, &data->test);
    for (size_t i = 0; i < tests; i++)
        out = put_inputs(pipeline, &shown, i, out);
    double *values =
        memcpy(ksv_alloc(scope, 2 * size, sizeof *values), test.y, size * sizeof *values);
    ksv_pipeline_restore(pipeline, &data->test, values);
    ksv_pipeline_values(scope, pipeline, &test, values + size);
    ksv_pipeline_restore(pipeline, &test, values + size);
    if (width < learner->model.outputs)
        ksv_choose_labels(data->schema, values, 2 * tests);
    out = (double *)memcpy(out, values, 2 * tests * width * sizeof *out) + 2 * tests * width;
    ksv_release(values);
    for (size_t p = 0; p < ksv_learner_count(learner); p++) {
        const ksv_model *part = &ksv_output_learner(learner, p)->model;
        size_t count = part->features || part->answer ? 0 : part->count;
        ksv_samples centres = ksv_pick_rows(brief, &scaled->train, part->rows, count);
        for (size_t j = 0; j < count; j++)
            if (ksv_model_supports(part, j))
                out = put_inputs(pipeline, &centres, j, out);
    }
    ksv_scope_free(brief);
    return snapshot;
}
