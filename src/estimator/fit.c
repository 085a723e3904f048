/* The public calls that train afresh. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "estimator/call.h"
#include "estimator/quality.h"
#include "estimator/verdict.h"
#include "prepare/keys.h"
#include "prepare/split.h"

static const ksv_learner_type *type_of(const ksv_estimator *self) {
    return ksv_learner_type_of(&self->setup.learner);
}

static void note_classes(void *context, const double *predictions, const ksv_samples *rows) {
    ksv_note_classes(*(ksv_estimator **)context, predictions, rows);
}

static ksv_start start_of(ksv_estimator **self, size_t order) {
    double seconds = (*self)->request.most_seconds;
    if (seconds > 0 && type_of(*self)->pace == KSV_ONE_STEP)
        ksv_fail((*self)->scope, KSV_BAD_INPUT,
                 "%s has no model before its one step ends, so it cannot keep to a time limit",
                 type_of(*self)->about.name);
    return (ksv_start){.order = order,
                       .observer = {.progress = ksv_call_back,
                                    .predicted = note_classes,
                                    .context = self,
                                    .deadline = seconds > 0 ? ksv_now() + seconds : 0}};
}

/* A pool learner's basis is far larger than its model, and borrows the rows, so it is brief. */
static bool outlives_its_rows(const ksv_estimator *self) {
    return ksv_is_stream(type_of(self)) || type_of(self)->keep;
}

static void train_on(ksv_estimator *self, ksv_scope *brief, ksv_samples *rows,
                     const ksv_start *how) {
    bool is_stream = ksv_is_stream(type_of(self));
    ksv_estimator_start(self, outlives_its_rows(self) ? self->scope : brief, brief, rows, how);
    ksv_learner *learner = self->learner;
    if (self->encoding->is_classification && !is_stream && !ksv_chooses(&learner->settings))
        ksv_calibrate_by_folds(self, brief, rows, &how->observer);
    ksv_train(learner, rows, ksv_learner_planned_steps(&learner->settings, rows->count),
              &how->observer);
    self->description.training_rows =
        is_stream ? learner->steps : rows->count - self->encoding->wild_rows;
    ksv_calibrate_on_check(self, how->check);
    if (is_stream)
        return;
    learner->outcome = learner->outcome == KSV_LIVE ? KSV_FINISHED : learner->outcome;
    if (!ksv_model_is_finite(&learner->model))
        learner->outcome = KSV_DIVERGED;
}

/* Notes the residuals that error bars need: those of auto only if it has no centres. NULL if
 * nothing needs the quality. */
static const ksv_quality *measure(ksv_estimator *self, ksv_scope *brief, const ksv_samples *rows,
                                  const bool *is_wild, bool is_wanted) {
    const ksv_learner *learner = self->learner;
    bool needs_noise = learner->type->has_power && !ksv_is_stream(learner->type) &&
                       (!ksv_chooses(&learner->settings) || learner->model.count == 0);
    if (!needs_noise && !is_wanted)
        return NULL;
    ksv_quality *quality = ksv_alloc(brief, 1, sizeof *quality);
    *quality = ksv_quality_of(brief, &learner->model, rows, is_wild);
    size_t size = learner->model.outputs * sizeof(double);
    self->calibration.noise =
        needs_noise ? memcpy(ksv_alloc(self->scope, 1, size), quality->noise, size) : NULL;
    return quality;
}

static void keep_model(ksv_estimator *self, const ksv_samples *rows) {
    if (ksv_chooses(&self->learner->settings) && self->learner->model.count == 0) {
        self->calibration.run_count = ksv_min(rows->count, KSV_MOST_RUNS);
        size_t size = self->calibration.run_count * rows->inputs * sizeof(double);
        self->calibration.runs = memcpy(ksv_alloc(self->scope, 1, size), rows->x, size);
    }
    if (!outlives_its_rows(self))
        self->learner = ksv_learner_copy_model(self->scope, self->learner);
}

static void fit_matrix(ksv_estimator *self, ksv_scope *brief, void *given) {
    ksv_samples raw = ksv_checked_matrix(brief, self, given, true);
    ksv_encoding *encoding = ksv_encoding_of_matrix(self->scope, &self->setup.table, &raw);
    ksv_start how = start_of(&self, ksv_highest_order(&raw));
    ksv_check check = {0};
    how.check = &check;
    encoding->fences = ksv_estimator_fences(self, how.order);
    ksv_samples rows = ksv_encode_matrix(brief, encoding, &raw).samples;
    if (rows.count == 0)
        ksv_fail(brief, KSV_BAD_INPUT, "there are no rows to fit");
    ksv_estimator_scale(self, encoding, &rows, &how);
    ksv_check_learner(self->scope, self, &rows);
    ksv_require_width(brief, &self->setup.learner, rows.count);
    train_on(self, brief, &rows, &how);
    ksv_require_model(brief, self->learner, NULL);
    ksv_require_all_learnt(brief, self->learner);
    bool is_singular = self->learner->outcome == KSV_SINGULAR;
    const ksv_quality *quality = measure(self, brief, &rows, how.is_wild, is_singular);
    if (is_singular)
        ksv_require_use(brief, self->learner, quality, false);
    ksv_tally_check(self, &check, NULL);
    self->tally = (ksv_tally){0};
    keep_model(self, &rows);
}

ksv_status ksv_fit(ksv_estimator *estimator, const ksv_dataset *rows, ksv_error *error) {
    return ksv_renew(estimator, fit_matrix, (void *)rows, error);
}

static double bytes_needed(const ksv_settings *learner, const ksv_shape *shape, size_t steps) {
    ksv_cost cost = ksv_learner_cost(learner, shape, steps);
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
    ksv_table_settle(self->scope, table, self->setup.has_train ? "0.75" : "1.0");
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
static const char *judge(ksv_estimator *self, ksv_scope *brief, const ksv_samples *rows,
                         const bool *is_wild) {
    const ksv_learner *learner = self->learner;
    bool is_pool = !ksv_is_stream(learner->type),
         is_trusted = !is_pool || learner->is_hurried ||
                      (ksv_chooses(&learner->settings) && learner->outcome == KSV_FINISHED);
    const ksv_quality *quality =
        measure(self, brief, rows, is_wild, !is_trusted || self->setup.has_tolerance);
    if (is_trusted && !self->setup.has_tolerance)
        return learner->is_hurried ? "the time ran out, so this is the best model so far, and "
                                     "another fit may differ"
                                   : NULL;
    if (is_pool)
        ksv_require_use(brief, learner, quality, self->encoding->is_classification);
    if (self->setup.has_tolerance)
        return ksv_explain_miss(self->scope, learner, rows, quality,
                                self->setup.has_step_limit ? KSV_OWN_STEPS : KSV_MEMORY);
    if (learner->outcome != KSV_SINGULAR || ksv_uses_every_row(brief, &learner->model, rows))
        return NULL;
    return ksv_format(
        self->scope,
        "singular: rounding allows no more than %zu centres. The largest residual is %.3g",
        ksv_model_size(&learner->model), quality->model.largest);
}

/* The values that precede the first row which the model has not learnt. */
static void remember_series(ksv_estimator *self, ksv_scope *brief, const ksv_table *table,
                            const ksv_split *split) {
    size_t learnt = ksv_is_stream(type_of(self)) ? self->learner->steps : split->train.count;
    size_t span = self->encoding->targets->offset, end = split->rows[learnt - 1] + 1;
    if (span > 0)
        memcpy(self->history,
               ksv_encode_series(brief, self->encoding, table) +
                   (end - span) * ksv_channels(self->encoding),
               ksv_history_size(self->encoding) * sizeof *self->history);
}

static void fit_table(ksv_estimator *self, ksv_scope *brief, void *given) {
    if (self->request.inputs > 0)
        ksv_fail(brief, KSV_BAD_INPUT,
                 "this estimator is for matrices; use ksv_fit, or ksv_estimator_for_tables");
    ksv_start how = start_of(&self, 0);
    ksv_table table = ksv_checked_table(brief, given);
    ksv_setup *setup = &self->setup;
    settle_table_keys(self);
    ksv_encoding *encoding = ksv_encoding_new(self->scope, &setup->table, &table, setup->labels);
    ksv_row_count rows = ksv_count_rows(brief, &setup->table, encoding, &table, NULL);
    ksv_learner_check(self->scope, &setup->learner, &rows.shape);
    plan_memory(self, &rows.shape);

    ksv_split split =
        ksv_split_table(brief, &setup->table, encoding, &table, NULL, setup->seed, NULL);
    ksv_check check = {0};
    how.order = rows.shape.order;
    how.gives_inputs_up = split.test.count == 0 && !ksv_setting(&setup->table, "offset")->is_set;
    how.check = &check;
    ksv_estimator_scale(self, encoding, &split.train, &how);
    ksv_description *about = &self->description;
    about->notes = ksv_encoding_notes(self->scope, encoding, rows.left_out);
    ksv_samples probes = ksv_rows_to_probe(brief, &split.train, how.is_wild);
    train_on(self, brief, &split.train, &how);
    require_whole_model(self, brief, &table, &split);
    about->warning = judge(self, brief, &split.train, how.is_wild);
    about->shares = self->geometry ? ksv_shares_of_inputs(self, brief, probes) : NULL;
    about->is_checked_by_folds &= split.test.count == 0;
    if (split.test.count == 0)
        ksv_tally_check(self, &check, how.series);
    ksv_tally_test(self, brief, split.test, &split.train, &how);
    self->tally = (ksv_tally){0};
    remember_series(self, brief, &table, &split);
    keep_model(self, &split.train);
}

ksv_status ksv_fit_table(ksv_estimator *estimator, const ksv_table *table, ksv_error *error) {
    return ksv_renew(estimator, fit_table, (void *)table, error);
}
