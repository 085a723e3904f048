#include "check.h"
#include "learners/student.h"

static ksv_learner *new_student(ksv_scope *scope, const ksv_samples *rows,
                                const char *const *pairs) {
    ksv_settings settings =
        ksv_settings_new(scope, &ksv_learner_type_named(scope, "relaxed_online")->about, pairs);
    ksv_learner_check(scope, &settings, &(ksv_shape){0});
    ksv_kernel kernel = ksv_learner_kernel(scope, &settings, rows, (ksv_seed){0});
    ksv_learner *learner = ksv_learner_new(scope, &settings, &kernel, rows, (ksv_seed){0}, NULL);
    ksv_learner_finalise(learner);
    return learner;
}

/* Every stored row is within δ, and each centre is on the bound that its weight's sign names. */
static void assert_kuhn_tucker(ksv_scope *scope, const ksv_active *solver) {
    const ksv_samples *active = &solver->active.samples, *idle = &solver->idle.samples;
    double *values = ksv_alloc(scope, active->count + idle->count, sizeof *values);
    ksv_model_predict(solver->model, active, values);
    for (size_t i = 0; i < active->count; i++)
        assert_near(active->y[i] - values[i], copysign(solver->delta, solver->model->weights[i]),
                    1e-9);
    ksv_model_predict(solver->model, idle, values);
    for (size_t i = 0; i < idle->count; i++)
        assert_near(idle->y[i], values[i], solver->delta + 1e-9);
    ksv_release(values);
}

/* Shows the rows over and over, until a whole pass teaches nothing. */
static void teach(ksv_scope *scope, ksv_learner *learner, const ksv_samples *rows) {
    for (size_t pass = 0, before = SIZE_MAX; learner->updates != before; pass++) {
        assert_true(pass < 30);
        before = learner->updates;
        for (size_t i = 0; i < rows->count; i++) {
            ksv_samples sample = ksv_slice(rows, i, 1);
            double prediction, norm = learner->squared_norm;
            size_t updates = learner->updates;
            ksv_learner_learn(learner, &sample, &prediction);
            ksv_learner_finalise(learner);
            assert_int_equal(learner->outcome, KSV_LIVE);
            if (learner->updates == updates)
                continue;
            assert_true(learner->squared_norm > norm);
            assert_near(learner->squared_norm, ksv_model_squared_norm(&learner->model),
                        1e-9 * learner->squared_norm);
            assert_kuhn_tucker(scope, learner->state);
        }
    }
}

static void every_update_is_optimal_gains_knowledge_and_learning_ends(ksv_scope *scope) {
    static const char *const students[][2] = {
        {"0.15", "false"}, {"0.14", "true"}, {"0.07", "true"}, {"0", "false"}};
    for (uint64_t seed = 0; seed < 20; seed++) {
        ksv_samples rows = wavy_samples(scope, seed, 250, 2 + seed % 3);
        for (size_t i = 200; i < 250 && seed % 4 != 3;
             i++) { /* repeated inputs, with other targets */
            memcpy(ksv_row(&rows, i), ksv_row(&rows, i - 200), rows.inputs * sizeof(double));
            rows.y[i] = rows.y[i - 200] + 0.12 * sin((double)i);
        }
        teach(scope,
              new_student(scope, &rows,
                          (const char *[]){"kernel", ksv_kernel_names[seed % 5], "sigma", "0.4",
                                           "epsilon", "0.15", "delta", students[seed % 4][0],
                                           "forget", students[seed % 4][1], NULL}),
              &rows);
    }
}

static void a_spoilt_factor_is_rebuilt(ksv_scope *scope) {
    ksv_samples rows = wavy_samples(scope, 1, 100, 3);
    ksv_learner *learner = new_student(scope, &rows, (const char *[]){"epsilon", "0.1", NULL});
    teach(scope, learner, &rows);
    ksv_active *solver = learner->state;
    *ksv_triangle_at(&solver->factor, 3, 1) += 1e-5;
    learner->model.weights[2] *= 1 + 1e-5;
    ksv_active_check(solver);
    assert_int_equal(solver->outcome, KSV_LIVE);
    assert_kuhn_tucker(scope, solver);
}

static ksv_active *solved_at_once(ksv_scope *scope, const ksv_kernel *kernel,
                                  const ksv_samples *rows, double delta, bool takes_blocks) {
    ksv_model *model = ksv_alloc(scope, 1, sizeof *model);
    ksv_active *solver = ksv_alloc(scope, 1, sizeof *solver);
    *model = ksv_model_of_centres(scope, kernel, rows->inputs);
    *solver = ksv_active_new(model, delta, delta);
    solver->takes_blocks = takes_blocks;
    for (size_t i = 0; i < rows->count; i++)
        ksv_active_store(solver, rows, i, i);
    ksv_active_solve(solver, 0);
    assert_int_equal(solver->outcome, KSV_LIVE);
    return solver;
}

/* Duplicates are in each other's span, so they test the rows that a block leaves undecided. */
static void blocks_of_entrants_reach_the_same_optimum(ksv_scope *scope) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        ksv_samples rows = wavy_samples(scope, seed, 500, 3 + seed % 2);
        double delta = seed % 3 ? 0.02 : 0;
        for (size_t i = 400; i < 500; i++) {
            memcpy(ksv_row(&rows, i), ksv_row(&rows, i - 400), rows.inputs * sizeof(double));
            rows.y[i] = rows.y[i - 400] + 1.9 * delta * sin((double)i);
        }
        ksv_kernel kernel = {
            .kind = (ksv_kernel_kind)(seed % 5), .sigma = 0.4, .loops = ksv_loops_select(scope)};
        const ksv_active *solver = solved_at_once(scope, &kernel, &rows, delta, true);
        assert_true(solver->model->count > 200);
        assert_kuhn_tucker(scope, solver);
        double norm = ksv_active_squared_norm(solved_at_once(scope, &kernel, &rows, delta, false));
        assert_near(ksv_active_squared_norm(solver), norm, 1e-9 * norm);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCOPED(every_update_is_optimal_gains_knowledge_and_learning_ends),
        SCOPED(a_spoilt_factor_is_rebuilt), SCOPED(blocks_of_entrants_reach_the_same_optimum)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
