#include "estimator/estimator.h"

void ksv_estimator_scale(ksv_estimator *self, ksv_encoding *encoding, ksv_samples *train) {
    self->encoding = encoding;
    ksv_scaling_fit(self->scope, encoding, train);
    ksv_scaling_apply(encoding, train);
    self->history = ksv_alloc(self->scope, encoding->target.offset, sizeof *self->history);
    ksv_fill_nan(self->history, encoding->target.offset);
}

void ksv_estimator_start(ksv_estimator *self, ksv_scope *scope, ksv_scope *row_scope,
                         ksv_samples *train, ksv_team *team) {
    const ksv_setup *setup = &self->setup;
    ksv_kernel kernel = ksv_learner_kernel(scope, &setup->learner, train, setup->seed);
    *train = ksv_normalised(row_scope, &kernel, train);
    self->learner = ksv_learner_new(scope, &setup->learner, &kernel, train, setup->seed, team);
}

void ksv_estimator_prepare(const ksv_estimator *self, ksv_scope *scope, ksv_samples *rows) {
    ksv_learner_check_order(scope, &self->learner->settings, ksv_highest_order(rows));
    if (self->encoding)
        ksv_scaling_apply(self->encoding, rows);
    *rows = ksv_normalised(scope, &self->learner->model.kernel, rows);
}

void ksv_estimator_restore(const ksv_estimator *self, const ksv_samples *rows, double *values) {
    ksv_restore_targets(self->encoding, &self->learner->model.kernel, rows, values);
}

void ksv_estimator_predict(const ksv_estimator *self, ksv_scope *scope, const ksv_samples *rows,
                           double *values) {
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_model model = ksv_model_borrow(brief, &self->learner->model, rows->count);
    ksv_model_predict(&model, rows, values);
    ksv_estimator_restore(self, rows, values);
    ksv_scope_free(brief);
}

void ksv_require_model(ksv_scope *scope, const ksv_learner *learner, const size_t *lines) {
    const char *name = learner->type->about.name;
    if (learner->outcome == KSV_DIVERGED)
        ksv_fail(
            scope, KSV_FAILED,
            "%s diverged at step %zu; try a smaller step_size, a larger ridge or scaled inputs",
            name, learner->steps);
    if (learner->outcome != KSV_INFEASIBLE)
        return;
    size_t a = lines ? lines[0] : learner->conflict[0] + 1,
           b = lines ? lines[1] : learner->conflict[1] + 1;
    ksv_fail(scope, KSV_FAILED,
             "%s is infeasible: %s %zu and %zu have equal inputs, and targets too far apart for "
             "one function",
             name, lines ? "lines" : "samples", ksv_min(a, b), ksv_max(a, b));
}

void ksv_require_all_learnt(ksv_scope *scope, const ksv_learner *learner) {
    if (ksv_is_stream(learner->type) && learner->outcome == KSV_SINGULAR)
        ksv_fail(scope, KSV_FAILED,
                 "%s is singular at step %zu: rounding allows it no more rows; try a ridge or a "
                 "smaller sigma",
                 learner->type->about.name, learner->steps);
}
