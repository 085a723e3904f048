/* The public calls that train afresh. */
#include "base/memory.h"
#include "base/units.h"
#include "estimator/call.h"
#include "estimator/quality.h"
#include "prepare/keys.h"
#include "prepare/split.h"

static const ksv_learner_type *type_of(const ksv_estimator *self) {
    return ksv_learner_type_of(&self->setup.learner);
}

/* A pool learner's basis is far larger than its model, and borrows the rows, so it is brief. */
static void train_on(ksv_estimator *self, ksv_scope *brief, ksv_samples *rows) {
    bool is_stream = ksv_is_stream(type_of(self));
    ksv_estimator_start(self, is_stream ? self->scope : brief, brief, rows, NULL);
    ksv_learner *learner = self->learner;
    ksv_train(learner, rows, ksv_learner_planned_steps(&learner->settings, rows->count),
              &(ksv_observer){.progress = ksv_call_back, .context = &self});
    if (is_stream)
        return;
    learner->outcome = learner->outcome == KSV_LIVE ? KSV_FINISHED : learner->outcome;
    if (!isfinite(ksv_model_value(&learner->model, learner->model.weights)))
        learner->outcome = KSV_DIVERGED;
}

static void keep_model(ksv_estimator *self) {
    if (!ksv_is_stream(type_of(self)))
        self->learner = ksv_learner_copy_model(self->scope, self->learner);
}

static void fit_matrix(ksv_estimator *self, ksv_scope *brief, void *given) {
    ksv_samples raw = ksv_checked_matrix(brief, self, given, true);
    ksv_encoding *encoding = ksv_encoding_of_matrix(self->scope, &self->setup.table, &raw);
    ksv_samples rows = ksv_encode_matrix(brief, encoding, &raw).samples;
    if (rows.count == 0)
        ksv_fail(brief, KSV_BAD_INPUT, "there are no rows to fit");
    ksv_estimator_scale(self, encoding, &rows);
    ksv_check_learner(self->scope, self, &rows);
    ksv_require_width(brief, &self->setup.learner, rows.count);
    train_on(self, brief, &rows);
    ksv_require_model(brief, self->learner, NULL);
    ksv_require_all_learnt(brief, self->learner);
    if (self->learner->outcome == KSV_SINGULAR) {
        ksv_quality quality = ksv_quality_of(brief, &self->learner->model, &rows);
        ksv_require_use(brief, self->learner, &quality, false);
    }
    keep_model(self);
}

ksv_status ksv_fit(ksv_estimator *estimator, const ksv_dataset *rows, ksv_error *error) {
    return ksv_renew(estimator, fit_matrix, (void *)rows, error);
}

static double bytes_needed(const ksv_settings *learner, const ksv_shape *shape, size_t steps) {
    ksv_cost cost = ksv_learner_type_of(learner)->cost(learner, shape, steps);
    return cost.bytes + cost.sharded_bytes + ksv_rows_bytes(shape);
}

/* A tolerance gets as many steps as fit in half the spare memory: growing factors need the rest. */
static void lift_step_limit(ksv_estimator *self, const ksv_shape *shape) {
    double room = ksv_spare_memory() / 2;
    size_t fitting = 1, too_many = (size_t)ksv_max_steps_param.max + 1;
    while (too_many - fitting > 1) {
        size_t steps = (fitting + too_many) / 2;
        *(bytes_needed(&self->setup.learner, shape, steps) <= room ? &fitting : &too_many) = steps;
    }
    *ksv_setting(&self->setup.learner, "max_steps") =
        ksv_value_parse(self->scope, &ksv_max_steps_param, ksv_format(self->scope, "%zu", fitting));
}

static void plan_memory(ksv_estimator *self, const ksv_shape *shape) {
    const ksv_settings *learner = &self->setup.learner;
    if (self->setup.has_tolerance && !self->setup.has_step_limit &&
        type_of(self)->pace == KSV_MANY_STEPS)
        lift_step_limit(self, shape);
    double needed = bytes_needed(learner, shape, ksv_learner_planned_steps(learner, shape->train)),
           available = fmin(ksv_node_memory(), ksv_process_memory());
    if (needed > available)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "%s would need about %s of memory for %zu rows of %zu inputs, and %s is "
                 "available; make the model or the rows smaller",
                 learner->component->name, ksv_size(needed).text, shape->train, shape->inputs,
                 ksv_size(available).text);
}

static void settle_table_keys(ksv_estimator *self) {
    ksv_settings *table = &self->setup.table;
    if (type_of(self)->forgets && type_of(self)->forgets(&self->setup.learner))
        ksv_setting_fill(self->scope, table, "shuffle", "false");
    ksv_setting_fill(self->scope, table, "train", self->setup.has_train ? "0.75" : "1.0");
    ksv_table_check_series(self->scope, table);
}

static void require_whole_model(const ksv_estimator *self, ksv_scope *brief, const ksv_table *table,
                                const ksv_split *split) {
    const size_t *conflict = self->learner->conflict;
    ksv_require_model(brief, self->learner,
                      (size_t[]){ksv_line_of(table, split->rows[conflict[0]]),
                                 ksv_line_of(table, split->rows[conflict[1]])});
    ksv_require_all_learnt(brief, self->learner);
}

/* Fails on a useless model. Returns the warning for one that is not what was asked for, or NULL. */
static const char *judge(const ksv_estimator *self, ksv_scope *brief, const ksv_samples *rows) {
    const ksv_learner *learner = self->learner;
    bool is_pool = !ksv_is_stream(learner->type);
    if (!is_pool && !self->setup.has_tolerance)
        return NULL;
    ksv_quality quality = ksv_quality_of(brief, &learner->model, rows);
    if (is_pool)
        ksv_require_use(brief, learner, &quality, self->encoding->is_classification);
    if (self->setup.has_tolerance)
        return ksv_explain_miss(self->scope, learner, rows, &quality,
                                self->setup.has_step_limit ? KSV_OWN_STEPS : KSV_MEMORY);
    if (learner->outcome != KSV_SINGULAR || ksv_uses_every_row(brief, &learner->model, rows))
        return NULL;
    return ksv_format(
        self->scope,
        "singular: rounding allows no more than %zu centres. The largest residual is %.3g",
        learner->model.count, quality.model.largest);
}

static void score_held_out(ksv_estimator *self, ksv_scope *brief, ksv_samples test) {
    ksv_estimator_prepare(self, brief, &test);
    double *values = ksv_alloc(brief, test.count, sizeof *values);
    const ksv_model *model = &self->learner->model;
    ksv_model_predict(model, &test, values);
    ksv_errors errors =
        ksv_errors_in_units(self->encoding, model->kernel.loops, values, test.y, test.count);
    double count = (double)test.count;
    self->description.held_out_rows = test.count;
    self->description.held_out_error =
        self->encoding->is_classification ? errors.wrong / count : sqrt(errors.squares / count);
}

/* The values that precede the first row which the model has not learnt. */
static void remember_series(ksv_estimator *self, ksv_scope *brief, const ksv_table *table,
                            const ksv_split *split) {
    size_t span = self->encoding->target.offset, end = split->rows[split->train.count - 1] + 1;
    if (span > 0)
        memcpy(self->history, ksv_encode_targets(brief, self->encoding, table) + end - span,
               span * sizeof *self->history);
}

static void fit_table(ksv_estimator *self, ksv_scope *brief, void *given) {
    if (self->request.inputs > 0)
        ksv_fail(brief, KSV_BAD_INPUT,
                 "this estimator is for matrices; use ksv_fit, or ksv_estimator_for_tables");
    ksv_table table = ksv_checked_table(brief, given);
    ksv_setup *setup = &self->setup;
    settle_table_keys(self);
    ksv_encoding *encoding = ksv_encoding_new(self->scope, &setup->table, &table, setup->labels);
    ksv_row_count rows = ksv_count_rows(brief, &setup->table, encoding, &table, NULL);
    ksv_learner_check(self->scope, &setup->learner, &rows.shape);
    plan_memory(self, &rows.shape);

    ksv_split split = ksv_split_table(brief, &setup->table, encoding, &table, NULL, setup->seed);
    ksv_estimator_scale(self, encoding, &split.train);
    self->description.notes = ksv_encoding_notes(self->scope, encoding, rows.left_out);
    train_on(self, brief, &split.train);
    require_whole_model(self, brief, &table, &split);
    self->description.warning = judge(self, brief, &split.train);
    self->description.training_rows = split.train.count;
    score_held_out(self, brief, split.test);
    remember_series(self, brief, &table, &split);
    keep_model(self);
}

ksv_status ksv_fit_table(ksv_estimator *estimator, const ksv_table *table, ksv_error *error) {
    return ksv_renew(estimator, fit_table, (void *)table, error);
}
