/* What every learner in the registry must do. */
#include "check.h"
#include "learners/learner.h"

enum { ROWS = 700, TESTS = 50 };

static ksv_learner *new_learner(ksv_scope *scope, const ksv_learner_type *type,
                                const ksv_samples *train) {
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
    ksv_learner_check(
        scope, &settings,
        &(ksv_shape){.train = ROWS, .test = 0, .inputs = train->inputs, .is_classification = true});
    ksv_team *team = ksv_alloc(scope, 1, sizeof *team);
    *team = ksv_team_of_one();
    ksv_kernel kernel = ksv_learner_kernel(scope, &settings, train, (ksv_seed){0});
    return ksv_learner_new(scope, &settings, &kernel, train, (ksv_seed){.study = 1}, team);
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
        ksv_learner *learner = new_learner(scope, *type, &rows);
        double *values = uniform_values(scope, 0, TESTS, 1, 2);
        ksv_model_predict(&learner->model, &test, values);
        for (size_t i = 0; i < TESTS; i++)
            assert_near(values[i], 0, 0);
    }
}

/* The predictions made on the way, then those of the final model, then its norm. */
static double *learn_in_blocks(ksv_scope *scope, const ksv_learner_type *type,
                               size_t largest_block) {
    ksv_samples rows = two_classes(scope), test = wavy_samples(scope, 2, TESTS, 3);
    ksv_learner *learner = new_learner(scope, type, &rows);
    ksv_random random = ksv_random_stream((ksv_seed){.study = 3}, KSV_FOR_SHUFFLING, 0);
    double *values = ksv_alloc(scope, ROWS + TESTS + 1, sizeof *values), next = 0;
    while (learner->steps < ROWS) {
        size_t first = learner->steps;
        ksv_samples block = ksv_slice(
            &rows, first, ksv_min(ROWS - first, 1 + ksv_random_below(&random, largest_block)));
        ksv_model_predict(
            &learner->model,
            &(ksv_samples){.count = 1, .inputs = block.inputs, .x = block.x, .y = block.y}, &next);
        ksv_learner_learn(learner, &block, values + first);
        ksv_learner_settle(learner);
        assert_int_equal(learner->outcome, KSV_LIVE);
        assert_near(values[first], next, 1e-7);
    }
    ksv_model_predict(&learner->model, &test, values + ROWS);
    values[ROWS + TESTS] = ksv_learner_norm(learner);
    assert_near(values[ROWS + TESTS] / sqrt(ksv_model_squared_norm(&learner->model)), 1, 1e-7);
    return values;
}

static void any_split_into_blocks_gives_the_same_model(ksv_scope *scope) {
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++) {
        if (!ksv_is_stream(*type))
            continue;
        const double *single = learn_in_blocks(scope, *type, 1);
        for (size_t largest = 4; largest <= KSV_TILE; largest *= 8) {
            const double *blocked = learn_in_blocks(scope, *type, largest);
            for (size_t i = 0; i <= ROWS + TESTS; i++)
                assert_near(blocked[i], single[i], 1e-11 * (1 + fabs(single[i])));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(an_empty_model_predicts_0),
                                       SCOPED(any_split_into_blocks_gives_the_same_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
