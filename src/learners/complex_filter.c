/* A complex number is two neighbouring columns, its real part first. So the complex filters take an
 * even count of inputs, and exactly two targets, as in `--set 'targets=[re, im]'`. In Python,
 * `z.view(float)` turns a C-contiguous complex matrix into such columns, and `predict(x) @ [1, 1j]`
 * turns the answers back.
 *
 * - Standard scaling centres each column, and divides both parts of a number by the root of their
 *   mean variance. So a constant part stays. A stream that chooses its own `sigma` uses one length
 *   scale and no trend.
 * - Categories, times and angles are refused, and so are the inputs that mark gaps. For a table
 *   with gaps, set `missing` to `drop` or `mean`.
 * - A mean squared error is the mean over the two parts. That is |e|²/2, or 3 dB below the usual
 *   complex one. */
#include "learners/complex_filter.h"

static void require_pairs(ksv_scope *scope, const char *name, size_t inputs, size_t outputs) {
    if (outputs != 2)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s learns a complex target from two columns, its real and then its imaginary "
                 "part, and here the count of targets is %zu",
                 name, outputs);
    if (inputs % 2 != 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s takes its inputs in pairs, each a real and then an imaginary part, and here "
                 "their count is %zu; categories, and gaps unless missing=drop, add to it",
                 name, inputs);
}

/* Before there are rows, the outputs may be unknown. */
void ksv_complex_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    require_pairs(scope, settings->component->name, shape->inputs,
                  shape->train == 0 && shape->outputs == 0 ? 2 : ksv_max(1, shape->outputs));
}

void ksv_complex_start(ksv_learner *learner) {
    require_pairs(learner->scope, learner->type->about.name, learner->train->inputs,
                  learner->model.outputs);
    *(ksv_step *)learner->state = ksv_step_of(&learner->settings);
    learner->squared_norm = 0;
}

size_t ksv_complex_admit(ksv_learner *learner, const ksv_samples *block) {
    ksv_model *model = &learner->model;
    size_t known = model->count;
    double *old = model->shared;
    model->shared = NULL; /* which a new centre would release */
    for (size_t i = 0; i < block->count; i++)
        ksv_model_add(model, block, i, learner->steps + i, 0);
    ksv_model_all_weights(model);
    for (size_t k = 0; k < 2 && known > 0; k++)
        memcpy(ksv_model_weights(model, k), old + k * ksv_padded(known), known * sizeof *old);
    ksv_release(old);
    return known;
}

void ksv_complex_step(ksv_learner *learner, const ksv_samples *block, size_t row,
                      const double value[2], double change[2]) {
    double step_size =
        ksv_step_after(*(ksv_step *)learner->state, learner->steps++) * ksv_weight_of(block, row);
    for (size_t k = 0; k < 2; k++)
        change[k] = step_size * (ksv_targets(block, row)[k] - value[k]);
    learner->updates += change[0] != 0 || change[1] != 0;
}

/* Row t meets t centres. The imaginary part takes one more multiply-add for each. */
ksv_cost ksv_complex_cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)settings;
    double terms = (double)steps;
    ksv_cost cost = ksv_stream_cost(shape, (ksv_row_work){.terms = terms});
    cost.evaluations -= terms * terms / 2;
    cost.flops += 2 * cost.evaluations;
    cost.bytes += KSV_VALUE_BYTES * 2 * terms;
    return cost;
}
