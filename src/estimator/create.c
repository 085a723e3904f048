/* The public calls that make and free an estimator. */
#include "estimator/call.h"

typedef struct {
    const char *learner; /* NULL in an estimator for tables */
    size_t inputs;
    const char *const *settings;
} wish;

static void configure(ksv_estimator *fresh, ksv_scope *brief, void *context) {
    const wish *self = context;
    ksv_scope *root = fresh->request.root;
    if (self->learner && (self->inputs < 1 || self->inputs > KSV_MOST_COLUMNS))
        ksv_fail(brief, KSV_BAD_INPUT, "there must be 1 to %zu inputs", KSV_MOST_COLUMNS);
    ksv_names given = ksv_names_new(root);
    for (const char *const *setting = self->settings; setting && *setting; setting++) {
        if (self->learner && ksv_starts_with(*setting, "learner="))
            ksv_fail(brief, KSV_BAD_INPUT, "the learner is an argument here, and not a setting");
        ksv_names_add(&given, ksv_copy(root, *setting));
    }
    if (self->learner)
        ksv_names_add(&given, ksv_format(root, "learner=%s", self->learner));
    fresh->request.given = given.items;
    fresh->request.inputs = self->inputs;
    fresh->setup = ksv_setup_read(fresh->scope, given.items, !self->learner);
    if (self->learner)
        ksv_learner_check(fresh->scope, &fresh->setup.learner,
                          &(ksv_shape){.inputs = self->inputs, .is_classification = true});
}

ksv_status ksv_estimator_new(ksv_estimator **estimator, const char *learner, size_t inputs,
                             const char *const *settings, ksv_error *error) {
    wish self = {.learner = learner ? learner : "", .inputs = inputs, .settings = settings};
    return ksv_create(estimator, configure, &self, error);
}

ksv_status ksv_estimator_for_tables(ksv_estimator **estimator, const char *const *settings,
                                    ksv_error *error) {
    return ksv_create(estimator, configure, &(wish){.settings = settings}, error);
}

void ksv_estimator_free(ksv_estimator *estimator) {
    if (estimator)
        ksv_scope_free(estimator->request.root);
}

void ksv_limit_time(ksv_estimator *estimator, double seconds) {
    estimator->request.most_seconds = seconds;
}

void ksv_use_threads(ksv_estimator *estimator, size_t count) {
    estimator->request.helpers = count - 1;
}

void ksv_on_progress(ksv_estimator *estimator, ksv_callback *callback, void *context) {
    estimator->request.callback = callback;
    estimator->request.context = context;
}
