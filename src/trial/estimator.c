/* The installed API. */
#include "kernsieve/kernsieve.h"

#include "problems/encoding.h"
#include "trial/quality.h"
#include "trial/run.h"
#include "trial/teach.h"

#include <stdio.h>

struct ksv_estimator {
    ksv_scope *scope;
    ksv_settings settings;
    size_t inputs;
    ksv_seed seed;
    ksv_learner *learner; /* NULL until it has seen rows; in a child scope */
};

typedef struct {
    ksv_estimator *estimator;
    const ksv_dataset *rows;
    double *predictions;
    const char *name;
    const char *const *assignments;
    ksv_scope *fresh; /* freed after the call, unless the learner in it is adopted */
    bool is_learning;
} call;

static ksv_status attempt(ksv_work *work, call *self, ksv_error *error) {
    ksv_error unwanted;
    ksv_status status = ksv_try(self->estimator->scope, work, self, error ? error : &unwanted);
    ksv_scope_free(self->fresh);
    return status;
}

static void configure(ksv_scope *scope, void *context) {
    const call *self = context;
    size_t count = self->assignments ? ksv_name_count(self->assignments) : 0;
    const char **pairs = ksv_alloc(scope, 2 * count + 1, sizeof *pairs), **next = pairs;
    if (self->estimator->inputs < 1 || self->estimator->inputs > KSV_MOST_COLUMNS)
        ksv_fail(scope, KSV_BAD_INPUT, "there must be 1 to %zu inputs", KSV_MOST_COLUMNS);
    for (size_t i = 0; i < count; i++) {
        const char *text = self->assignments[i], *value = strchr(text, '=');
        if (!value)
            ksv_fail(scope, KSV_BAD_INPUT, "the setting '%.80s' must be key=value", text);
        if (strncmp(text, "seed=", 5) == 0) {
            self->estimator->seed.study = ksv_seed_parse(scope, value + 1);
        } else {
            *next++ = ksv_format(scope, "%.*s", (int)(value - text), text);
            *next++ = value + 1;
        }
    }
    self->estimator->settings = ksv_settings_new(
        scope, &ksv_learner_type_named(scope, self->name ? self->name : "")->about, pairs);
    ksv_learner_check(scope, &self->estimator->settings,
                      &(ksv_shape){.inputs = self->estimator->inputs, .is_classification = true});
}

static void allocate(ksv_scope *scope, void *context) {
    call *self = context;
    ksv_estimator *estimator = ksv_alloc(scope, 1, sizeof *estimator);
    *estimator = *self->estimator;
    self->estimator = estimator;
    configure(scope, self);
}

ksv_status ksv_estimator_new(ksv_estimator **estimator, const char *learner, size_t inputs,
                             const char *const *settings, ksv_error *error) {
    ksv_estimator start = {ksv_scope_new(), .inputs = inputs};
    call self = {&start, .name = learner, .assignments = settings};
    if (!start.scope && error)
        (void)snprintf(error->message, sizeof error->message, "out of memory");
    ksv_status status = start.scope ? attempt(allocate, &self, error) : KSV_FAILED;
    *estimator = status == KSV_OK ? self.estimator : NULL;
    if (status != KSV_OK)
        ksv_scope_free(start.scope);
    return status;
}

void ksv_estimator_free(ksv_estimator *estimator) {
    if (estimator)
        ksv_scope_free(estimator->scope);
}

static ksv_samples checked_rows(ksv_scope *scope, call *self, bool with_targets) {
    const ksv_dataset *given = self->rows;
    ksv_samples rows = {given->count, self->estimator->inputs, (double *)given->x,
                        (double *)given->y, (ksv_functional *)given->functionals};
    if (rows.count > 0 && (!rows.x || (with_targets && !rows.y)))
        ksv_fail(scope, KSV_BAD_INPUT, "the rows have no %s", rows.x ? "targets" : "inputs");
    bool has_other_targets = false;
    for (size_t i = 0; i < rows.count; i++) {
        for (size_t k = 0; k < rows.inputs + with_targets; k++)
            if (!(fabs(k < rows.inputs ? ksv_row(&rows, i)[k] : rows.y[i]) <= KSV_LARGEST))
                ksv_fail(scope, KSV_BAD_INPUT,
                         "row %zu, from 0, has a number that is not finite or is beyond 1e100", i);
        if (ksv_functional_of(&rows, i) < KSV_LAPLACIAN ||
            ksv_functional_of(&rows, i) > (ksv_functional)rows.inputs)
            ksv_fail(scope, KSV_BAD_INPUT,
                     "row %zu, from 0, has an unknown functional, or a derivative along an input "
                     "that does not exist",
                     i);
        has_other_targets |= with_targets && fabs(rows.y[i]) != 1;
    }
    self->fresh = ksv_scope_child(scope); /* the settings are complete, so nothing here must last */
    ksv_learner_check(
        self->fresh, &self->estimator->settings,
        &(ksv_shape){rows.count, 0, rows.inputs, !has_other_targets, ksv_highest_order(&rows)});
    return rows;
}

static ksv_learner *start_afresh(ksv_scope *scope, call *self, const ksv_samples *rows) {
    const ksv_settings *settings = &self->estimator->settings;
    if (rows->count < 2 && ksv_has(settings, "sigma") && !ksv_setting(settings, "sigma")->is_set)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "sigma cannot be chosen from one row; set it, or begin with a block of rows");
    return ksv_learner_alone(self->fresh, settings, rows, self->estimator->seed, NULL);
}

static void adopt(call *self, ksv_learner *learner) {
    self->fresh = self->estimator->learner ? self->estimator->learner->scope : NULL;
    self->estimator->learner = learner;
}

static void fit(ksv_scope *scope, void *context) {
    call *self = context;
    ksv_samples rows = checked_rows(scope, self, true);
    if (rows.count == 0)
        ksv_fail(scope, KSV_BAD_INPUT, "there are no rows to fit");
    ksv_learner *learner = start_afresh(scope, self, &rows);
    if (ksv_is_stream(learner->type))
        ksv_teach_stream(learner, &rows, NULL);
    else
        ksv_teach_pool(learner);
    ksv_require_model(scope, learner, NULL);
    ksv_require_all_learnt(scope, learner);
    if (learner->outcome == KSV_SINGULAR) {
        ksv_quality quality = ksv_quality_of(self->fresh, &learner->model, learner->train);
        ksv_require_use(scope, learner, &quality, false);
    }
    /* A pool learner's basis is far larger than its model, and borrows the rows. */
    if (!ksv_is_stream(learner->type)) {
        ksv_scope *training = self->fresh;
        ksv_learner *bare = ksv_learner_bare(ksv_scope_child(scope), &learner->settings,
                                             &learner->model.kernel, rows.inputs, learner->seed);
        ksv_learner_copy_model(bare, learner);
        learner = bare;
        ksv_scope_free(training);
    }
    adopt(self, learner);
}

ksv_status ksv_fit(ksv_estimator *estimator, const ksv_dataset *rows, ksv_error *error) {
    return attempt(fit, &(call){estimator, rows}, error);
}

static void learn(ksv_scope *scope, void *context) {
    call *self = context;
    if (!ksv_is_stream(ksv_learner_type_of(&self->estimator->settings)))
        ksv_fail(scope, KSV_BAD_INPUT, "%s needs all its rows at once; use ksv_fit",
                 self->estimator->settings.component->name);
    ksv_samples rows = checked_rows(scope, self, true);
    if (rows.count == 0)
        return;
    if (!self->estimator->learner)
        adopt(self, start_afresh(scope, self, &rows));
    ksv_learner *learner = self->estimator->learner;
    if (learner->outcome == KSV_LIVE) {
        self->is_learning = true;
        ksv_teach_stream(learner, &rows, self->predictions);
        self->is_learning = false;
    }
    ksv_require_model(scope, learner, NULL);
    ksv_require_all_learnt(scope, learner);
    if (self->predictions)
        ksv_restore_targets(NULL, &learner->model.kernel, &rows, self->predictions);
}

ksv_status ksv_learn(ksv_estimator *estimator, const ksv_dataset *rows, double *predictions,
                     ksv_error *error) {
    call self = {estimator, rows, predictions};
    ksv_status status = attempt(learn, &self, error);
    if (self.is_learning) /* memory ran out in the middle of an update */
        estimator->learner->outcome = KSV_DIVERGED;
    else if (estimator->learner)
        ksv_pass_over_conflict(estimator->learner);
    return status;
}

static void predict(ksv_scope *scope, void *context) {
    call *self = context;
    const ksv_learner *learner = self->estimator->learner;
    ksv_samples rows = checked_rows(scope, self, false);
    rows.y = self->predictions;
    if (rows.count > 0 && !self->predictions)
        ksv_fail(scope, KSV_BAD_INPUT, "there is no room for the predictions");
    for (size_t i = 0; i < rows.count; i++)
        self->predictions[i] = 0;
    if (!learner)
        return;
    ksv_require_model(scope, learner, NULL);
    ksv_model_predict(&learner->model, &rows, self->predictions);
    ksv_restore_targets(NULL, &learner->model.kernel, &rows, self->predictions);
}

ksv_status ksv_predict(ksv_estimator *estimator, const ksv_dataset *rows, double *predictions,
                       ksv_error *error) {
    return attempt(predict, &(call){estimator, rows, predictions}, error);
}

ksv_summary ksv_summarise(const ksv_estimator *estimator) {
    const ksv_learner *learner = estimator->learner;
    if (!learner)
        return (ksv_summary){KSV_LIVE, 0, 0, NAN};
    return (ksv_summary){learner->outcome, learner->steps, ksv_model_support(&learner->model),
                         learner->model.kernel.sigma};
}
