/* The public calls that train afresh. */
#include "base/memory.h"
#include "base/units.h"
#include "estimator/call.h"
#include "prepare/table_split.h"
#include "prepare/weights.h"
#include "selection/fitting.h"
#include "training/training.h"

typedef struct {
    ksv_estimator *estimator; /* first, for ksv_call_back */
    ksv_fitting fit;
    ksv_observer held_out;  /* whose deadline has its own flag, since it changes no model */
    const ksv_table *table; /* NULL for a matrix */
    const size_t *rows;     /* then the table's row of each training sample */
} task;

static const ksv_learner_type *type_of(const ksv_estimator *self) {
    return ksv_learner_type_of(&self->setup.learner);
}

static void calibrate_stream(void *context, const double *predictions, const ksv_samples *rows) {
    ksv_pipeline *pipeline = ((task *)context)->fit.pipeline;
    ksv_calibrate_stream(&pipeline->calibration, predictions, rows,
                         ksv_learner_of(pipeline)->steps);
}

static void begin(task *self, ksv_estimator *estimator, ksv_scope *brief) {
    double seconds = estimator->request.most_seconds;
    if (seconds > 0 && type_of(estimator)->pace == KSV_ONE_STEP)
        ksv_fail(brief, KSV_BAD_INPUT,
                 "%s has no model before its one step ends, so it cannot keep to a time limit",
                 type_of(estimator)->about.name);
    *self = (task){.estimator = estimator, .fit = ksv_fitting_for(estimator, brief)};
    self->fit.observer =
        (ksv_observer){.progress = ksv_call_back, .predicted = calibrate_stream, .context = self};
    self->held_out = self->fit.observer;
    self->fit.held_out = &self->held_out;
    self->fit.observer.deadline = ksv_deadline_after(self->fit.scope, seconds);
    self->held_out.deadline = ksv_deadline_after(self->fit.scope, seconds);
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

static void require_memory(const ksv_estimator *self, const ksv_shape *shape) {
    const double surely_free = 1 << 20; /* so that a tiny fit need not ask the system */
    const ksv_settings *learner = &self->setup.learner;
    double needed = bytes_needed(learner, shape, ksv_learner_planned_steps(learner, shape->train)),
           available =
               needed > surely_free ? fmin(ksv_node_memory(), ksv_process_memory()) : needed;
    if (needed > available)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "%s would need about %s of memory for %zu rows of %zu inputs, and %s is "
                 "available; make the model or the rows smaller",
                 learner->component->name, ksv_size(needed).text, shape->train, shape->inputs,
                 ksv_size(available).text);
}

/* Fails on a useless model. Returns the warning for one that is not what was asked for, or NULL. A
 * matrix is taken as its caller has prepared it, so there only rounding makes a model useless. */
static const char *review(task *self) {
    ksv_fitting *fit = &self->fit;
    const ksv_setup *setup = &self->estimator->setup;
    const ksv_learner *learner = ksv_learner_of(fit->pipeline);
    bool is_batch = !ksv_is_stream(learner->type),
         has_timed_out = ksv_has_fired(fit->observer.deadline),
         is_trusted = !is_batch || has_timed_out ||
                      (fit->selector->validates && learner->outcome == KSV_FINISHED);
    if (self->table ? is_batch && (!is_trusted || setup->has_tolerance)
                    : learner->outcome == KSV_SINGULAR)
        ksv_require_use(fit->brief, learner, ksv_fitting_quality(fit),
                        fit->schema->is_classification);
    if (self->table && setup->has_tolerance) {
        const char *miss =
            ksv_explain_miss(fit->scope, learner, &fit->train, ksv_fitting_quality(fit),
                             setup->has_step_limit ? KSV_OWN_STEPS : KSV_MEMORY);
        if (miss || !has_timed_out)
            return miss;
    }
    if (has_timed_out)
        return "the time ran out, so this is the best model so far, and another fit may differ";
    if (learner->outcome != KSV_SINGULAR || ksv_uses_every_row(fit->brief, learner, &fit->train))
        return NULL;
    return ksv_format(
        fit->scope,
        "singular: rounding allows no more than %zu centres. The largest residual is %.3g",
        ksv_learner_size(learner), ksv_fitting_quality(fit)->model.largest);
}

static const char *with_cut_validation(ksv_scope *scope, const char *warning) {
    const char *rest = "ran out during validation, so the error and the intervals may be far too "
                       "small, or too large";
    return warning ? ksv_format(scope, "%s. The time %s", warning, rest)
                   : ksv_format(scope, "the time %s", rest);
}

/* The fit has its schema and its encoded rows. */
static void train(task *self, ksv_samples test) {
    ksv_fitting *fit = &self->fit;
    ksv_description *about = &self->estimator->description;
    ksv_fitting_scale(fit);
    ksv_fitting_search(fit);
    ksv_learner *learner = ksv_fitting_start(fit);
    ksv_train(learner, &fit->train, ksv_learner_planned_steps(&learner->settings, fit->train.count),
              &fit->observer);
    ksv_fitting_finish(fit);
    size_t lines[2];
    for (size_t i = 0; i < 2 && self->table; i++)
        lines[i] = ksv_line_of(self->table, self->rows[learner->conflict[i]]);
    ksv_require_all_learnt(fit->brief, learner, self->table ? lines : NULL);
    about->warning = review(self);
    if (ksv_has_fired(self->held_out.deadline))
        about->warning = with_cut_validation(fit->scope, about->warning);
    ksv_samples scaled = test;
    if (test.count > 0)
        test = ksv_pipeline_prepare_scaled(fit->brief, fit->pipeline, &scaled);
    ksv_score_fit(fit, &scaled, &test, about, &self->estimator->diagnostics);
    ksv_predictor_detach(fit->scope, &fit->pipeline->predictor);
    ksv_estimator_adopt(self->estimator, fit);
}

static void fit_matrix(ksv_estimator *estimator, ksv_scope *brief, void *given) {
    task self;
    begin(&self, estimator, brief);
    ksv_fitting *fit = &self.fit;
    ksv_samples raw = ksv_checked_matrix(brief, estimator, given, true);
    fit->schema = ksv_schema_of_matrix(fit->scope, &estimator->setup.table, &raw);
    fit->order = ksv_highest_order(&raw);
    ksv_encoded rows = ksv_encode_matrix(
        brief, fit->schema, &raw, !fit->schema->standardises && !ksv_selector_of(fit)->arrange);
    ksv_weigh_matrix(brief, given, false, &rows);
    fit->train = rows.samples;
    ksv_weigh_classes(brief,
                      ksv_class_weights(brief, &estimator->setup.table, fit->schema, &fit->train),
                      &fit->train);
    if (fit->train.count == 0)
        ksv_fail(brief, KSV_BAD_INPUT, "there are no rows to fit");
    ksv_shape shape = ksv_check_learner(fit->scope, estimator, fit->schema, &fit->train);
    if (!ksv_selector_of(fit)->validates)
        ksv_require_sigma(brief, &fit->settings, shape.train);
    require_memory(estimator, &shape);
    train(&self, (ksv_samples){0});
}

ksv_status ksv_fit(ksv_estimator *estimator, const ksv_dataset *rows, ksv_error *error) {
    return ksv_renew(estimator, fit_matrix, (void *)rows, error);
}

static void fit_table(ksv_estimator *estimator, ksv_scope *brief, void *given) {
    if (estimator->request.inputs > 0)
        ksv_fail(brief, KSV_BAD_INPUT,
                 "this estimator is for matrices; use ksv_fit, or ksv_estimator_for_tables");
    task self;
    begin(&self, estimator, brief);
    ksv_fitting *fit = &self.fit;
    ksv_setup *setup = &estimator->setup;
    ksv_table table = ksv_checked_table(brief, given);
    ksv_setup_resolve(fit->scope, setup);
    ksv_find_lags(fit->scope, &setup->table, &table, setup->labels);
    fit->schema = ksv_schema_new(fit->scope, &setup->table, &table, setup->labels);
    ksv_row_count rows = ksv_count_rows(brief, &setup->table, fit->schema, &table, NULL);
    ksv_learner_check(fit->scope, &setup->learner, &rows.shape);
    if (setup->has_tolerance && !setup->has_step_limit &&
        type_of(estimator)->pace == KSV_MANY_STEPS)
        lift_step_limit(estimator, &rows.shape);
    require_memory(estimator, &rows.shape);

    ksv_table_split split =
        ksv_split_table(brief, &setup->table, fit->schema, &table, NULL, setup->seed, NULL);
    self.table = &table;
    self.rows = split.rows;
    fit->train = split.train;
    fit->structure = split.structure;
    fit->order = rows.shape.order;
    fit->gives_inputs_up = split.test.count == 0 && !ksv_setting(&setup->table, "offset")->is_set;
    train(&self, split.test);
    estimator->description.notes =
        ksv_scaling_notes(fit->scope, fit->pipeline->scaling, rows.left_out);
    ksv_remember_series(estimator, fit, &table, split.rows);
}

ksv_status ksv_fit_table(ksv_estimator *estimator, const ksv_table *table, ksv_error *error) {
    return ksv_renew(estimator, fit_table, (void *)table, error);
}
