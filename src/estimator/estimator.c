#include "estimator/estimator.h"

#include "base/tuned.h"
#include "estimator/tuning/start.h"
#include "estimator/tuning/tuner.h"

bool ksv_estimator_fences(const ksv_estimator *self, size_t order) {
    const ksv_settings *settings = &self->setup.learner;
    return ksv_chooses(settings) && order == 0 && !ksv_setting(settings, "sigma")->is_set &&
           !ksv_setting(settings, "epsilon")->is_set;
}

const ksv_series *ksv_series_of(ksv_scope *scope, const ksv_encoding *encoding) {
    const ksv_input *last = &encoding->inputs[encoding->count - 1];
    size_t place = ksv_encoding_width(encoding) - 1;
    if (encoding->targets->offset > 0 && last->kind == KSV_GAP)
        place -= (last--)->scale != 0;
    if (encoding->targets->offset == 0 || last->scale == 0)
        return NULL;
    ksv_series *series = ksv_alloc(scope, 1, sizeof *series);
    *series = (ksv_series){
        .last = place, .intercept = last->shift - encoding->targets->shift, .slope = last->scale};
    return series;
}

void ksv_estimator_take(ksv_estimator *self, ksv_encoding *encoding) {
    self->encoding = encoding;
    self->history = ksv_alloc(self->scope, ksv_history_size(encoding), sizeof *self->history);
    ksv_fill_nan(self->history, ksv_history_size(encoding));
}

void ksv_estimator_scale(ksv_estimator *self, ksv_encoding *encoding, ksv_samples *train,
                         ksv_start *how) {
    ksv_estimator_take(self, encoding);
    if (encoding->functional_column || how->order > 0)
        how->order =
            ksv_max(how->order, ksv_functional_order(encoding->is_isotropic ? KSV_LAPLACIAN
                                                                            : KSV_DERIVATIVE(0)));
    if (ksv_estimator_fences(self, how->order))
        how->is_wild = ksv_fence_wild_cells(self->scope, encoding, train);
    ksv_scaling_fit(self->scope, encoding, train, how->is_wild);
    ksv_scaling_apply(encoding, train);
    train->weights = ksv_output_weights(self->scope, train, how->is_wild);
    how->is_in_time_order = encoding->targets->offset > 0;
    how->series = ksv_series_of(self->scope, encoding);
}

void ksv_estimator_start(ksv_estimator *self, ksv_scope *scope, ksv_scope *row_scope,
                         ksv_samples *train, const ksv_start *how) {
    const ksv_setup *setup = &self->setup;
    if (ksv_chooses(&setup->learner)) {
        ksv_start_with_choice(self, scope, train, how);
        return;
    }
    if (ksv_tuned_count(&setup->learner) > 0)
        ksv_estimator_tune(self, train, how);
    ksv_kernel kernel = ksv_learner_kernel(scope, &setup->learner, train, setup->seed);
    *train = ksv_normalised(row_scope, &kernel, train);
    self->learner = ksv_learner_new(scope, &setup->learner, &kernel, train, setup->seed, how->team);
    if (self->tuning != KSV_UNTUNED) {
        self->learner->done_before = KSV_SEARCH_SHARE;
        self->learner->share = 1 - KSV_SEARCH_SHARE;
        self->learner->is_hurried = self->tuning == KSV_TUNED_IN_HASTE;
    }
}

void ksv_estimator_prepare(const ksv_estimator *self, ksv_scope *scope, ksv_samples *rows) {
    size_t order = ksv_highest_order(rows);
    ksv_learner_check_order(scope, &self->learner->settings, order);
    if (self->geometry && !ksv_geometry_keeps_order(self->geometry, order))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "this model has chosen warps or widths that such derivatives cannot pass; train "
                 "it on some, or with a sigma");
    if (self->encoding)
        ksv_scaling_apply(self->encoding, rows);
    if (self->geometry)
        *rows = ksv_geometry_apply(scope, self->geometry, rows);
    *rows = ksv_normalised(scope, &self->learner->model.kernel, rows);
}

void ksv_estimator_restore(const ksv_estimator *self, const ksv_samples *rows, double *values) {
    size_t outputs = ksv_outputs(rows);
    for (size_t i = 0; i < rows->count * outputs && rows->functionals && self->geometry; i++)
        values[i] /= ksv_geometry_factor(self->geometry, rows->functionals[i / outputs]);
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
