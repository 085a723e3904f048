/* What every learner in the registry must do. */
#include "check.h"
#include "learners/auto.h"
#include "plugins/conformance.h"
#include "training/training.h"

enum { ROWS = 700, TESTS = 50 };

static ksv_settings small_settings(ksv_scope *scope, const ksv_learner_type *type) {
    static const char *const wishes[][2] = {{"epsilon", "0.5"},
                                            {"budget", "40"},
                                            {"window", "300"},
                                            {"forgetting", "0.999"},
                                            {"features", "75"}};
    const char *pairs[2 * KSV_COUNT_OF(wishes) + 1] = {NULL}, **next = pairs;
    for (size_t i = 0; i < KSV_COUNT_OF(wishes); i++)
        if (type->about.params[ksv_param_index(&type->about, wishes[i][0])]) {
            *next++ = wishes[i][0];
            *next++ = wishes[i][1];
        }
    ksv_settings settings = ksv_settings_new(scope, &type->about, pairs);
    if (!ksv_learner_type_of(&settings)->is_complex)
        ksv_learner_check(scope, &settings, &ksv_conformance_shape);
    return settings;
}

static ksv_learner *new_learner(ksv_scope *scope, const ksv_learner_type *type,
                                const ksv_samples *train) {
    ksv_settings settings = small_settings(scope, type);
    ksv_kernel kernel = ksv_learner_kernel(scope, &settings, train, (ksv_seed){0});
    return ksv_learner_new(scope, &settings, &kernel, train, (ksv_seed){.study = 1}, NULL);
}

static ksv_samples two_classes(ksv_scope *scope) {
    ksv_samples rows = wavy_samples(scope, 1, ROWS, 3);
    for (size_t i = 0; i < ROWS; i++)
        rows.y[i] = rows.y[i] > 0 ? 1 : -1;
    return rows;
}

static void an_empty_model_predicts_0(ksv_scope *scope) {
    ksv_samples rows = two_classes(scope), test = wavy_samples(scope, 2, TESTS, 3);
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++) {
        if ((*type)->is_complex) /* tests/test_complex.py has their norms and first predictions */
            continue;
        ksv_learner *learner = new_learner(scope, *type, &rows);
        double *values = uniform_values(scope, 0, TESTS, 1, 2);
        ksv_model_predict(&learner->model, &test, values);
        for (size_t i = 0; i < TESTS; i++)
            assert_near(values[i], 0, 0);
    }
}

static void a_tracked_norm_is_that_of_the_model(ksv_scope *scope) {
    ksv_samples rows = two_classes(scope);
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++) {
        if (!ksv_is_stream(*type) || (*type)->is_complex ||
            (*type)->model == KSV_MIXTURE) /* which has no norm */
            continue;
        ksv_learner *learner = new_learner(scope, *type, &rows);
        ksv_train(learner, &rows, ROWS, NULL);
        assert_near(ksv_learner_norm(learner) / sqrt(ksv_model_squared_norm(&learner->model)), 1,
                    1e-7);
    }
}

/* `auto` needs an estimator to choose its settings. */
static void the_rules_for_plug_ins_hold(ksv_scope *scope) {
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++) {
        ksv_settings settings = small_settings(scope, *type);
        for (const ksv_conformance_test *test = ksv_conformance_tests; test->rule; test++)
            if (test->of_learner && ksv_learner_type_of(&settings) != &ksv_auto_learner) {
                ksv_scope *brief = ksv_scope_child(scope);
                ksv_scope_place(brief, (*type)->about.name);
                test->of_learner(brief, &settings);
                ksv_scope_free(brief);
            }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(an_empty_model_predicts_0),
                                       SCOPED(a_tracked_norm_is_that_of_the_model),
                                       SCOPED(the_rules_for_plug_ins_hold)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
