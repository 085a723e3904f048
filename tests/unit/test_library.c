/* The installed API. */
#include "check.h"
#include "kernsieve/kernsieve.h"

#include <string.h>

static ksv_estimator *new_estimator(const char *learner, size_t inputs,
                                    const char *const *settings) {
    ksv_estimator *estimator;
    assert_int_equal(ksv_estimator_new(&estimator, learner, inputs, settings, NULL), KSV_OK);
    return estimator;
}

/* The least-norm function with f(0) = 0 and f′(0) = 3 is 3x·exp(−x²/2σ²). */
static void hermite_data_give_the_known_interpolant(void **state) {
    (void)state;
    for (const char *const *learner = (const char *[]){"greedy", "interpolation", NULL}; *learner;
         learner++) {
        ksv_estimator *estimator =
            new_estimator(*learner, 1, (const char *[]){"kernel=gaussian", "sigma=2", NULL});
        const ksv_functional kinds[] = {KSV_VALUE, KSV_DERIVATIVE(0)};
        double values[2];
        assert_int_equal(ksv_fit(estimator,
                                 &(ksv_dataset){.count = 2,
                                                .x = (double[]){0, 0},
                                                .y = (double[]){0, 3},
                                                .functionals = kinds},
                                 NULL),
                         KSV_OK);
        assert_int_equal(
            ksv_predict(
                estimator,
                &(ksv_dataset){.count = 2, .x = (double[]){1, 1}, .y = NULL, .functionals = kinds},
                values, NULL),
            KSV_OK);
        assert_near(values[0], 3 * exp(-0.125), 1e-14);
        assert_near(values[1], 3 * 0.75 * exp(-0.125), 1e-14);
        ksv_estimator_free(estimator);
    }
}

static void a_filter_learns_row_by_row(void **state) {
    (void)state;
    ksv_estimator *filter =
        new_estimator("klms", 1, (const char *[]){"sigma=1", "step_size=0.5", "seed=7", NULL});
    double values[2];
    assert_int_equal(
        ksv_learn(filter, &(ksv_dataset){.count = 2, .x = (double[]){0, 1}, .y = (double[]){4, 0}},
                  values, NULL),
        KSV_OK);
    assert_near(values[0], 0, 0);
    assert_near(values[1], 2 * exp(-0.5), 1e-15);
    assert_int_equal(ksv_summarise(filter).support_vectors, 2);
    ksv_estimator_free(filter);
}

/* At one point, ridge regression gives Σwy/(Σw + ridge), and a filter's first step is its step size
 * times wy. */
static void rows_count_by_their_weights(void **state) {
    (void)state;
    ksv_dataset rows = {.count = 3,
                        .x = (double[]){0, 0, 0},
                        .y = (double[]){4, 8, 100},
                        .sample_weight = (double[]){0.5, 3, 0}};
    double values[3];
    ksv_estimator *ridge =
        new_estimator("interpolation", 1, (const char *[]){"sigma=1", "ridge=0.5", NULL});
    assert_int_equal(ksv_fit(ridge, &rows, NULL), KSV_OK);
    assert_int_equal(ksv_predict(ridge, &rows, values, NULL), KSV_OK);
    assert_near(values[0], 26.0 / 4, 1e-13);

    ksv_estimator *filter =
        new_estimator("klms", 1, (const char *[]){"sigma=1", "step_size=0.25", NULL});
    assert_int_equal(ksv_learn(filter, &rows, values, NULL), KSV_OK);
    assert_near(values[1], 0.5, 1e-15);
    rows.sample_weight = (double[]){1, -1, 1};
    assert_int_equal(ksv_fit(ridge, &rows, NULL), KSV_BAD_INPUT);
    ksv_estimator_free(ridge);
    ksv_estimator_free(filter);
}

static void a_contradicting_row_is_passed_over(void **state) {
    (void)state;
    ksv_estimator *student =
        new_estimator("relaxed_online", 1, (const char *[]){"sigma=1", "epsilon=0", NULL});
    const double x[] = {0, 1, 0}, y[] = {1, 2, 5};
    double value;
    assert_int_equal(ksv_learn(student, &(ksv_dataset){.count = 3, .x = x, .y = y}, NULL, NULL),
                     KSV_FAILED);
    assert_int_equal(ksv_predict(student, &(ksv_dataset){.count = 1, .x = x}, &value, NULL),
                     KSV_OK);
    assert_near(value, 1, 1e-14);
    ksv_estimator_free(student);
}

static void failures_have_messages_and_keep_the_model(void **state) {
    (void)state;
    ksv_estimator *estimator;
    ksv_error error;
    assert_int_equal(
        ksv_estimator_new(&estimator, "klms", 1, (const char *[]){"sigme=1", NULL}, &error),
        KSV_BAD_INPUT);
    assert_null(estimator);
    assert_non_null(strstr(error.message, "'sigma'"));

    estimator = new_estimator("interpolation", 1, NULL);
    const double x[] = {0, 1}, y[] = {5, 6};
    double value;
    assert_int_equal(ksv_fit(estimator, &(ksv_dataset){.count = 2, .x = x, .y = y}, &error),
                     KSV_OK);
    assert_int_equal(
        ksv_fit(estimator, &(ksv_dataset){.count = 2, .x = (double[]){0, NAN}, .y = y}, &error),
        KSV_BAD_INPUT);
    assert_int_equal(
        ksv_fit(estimator,
                &(ksv_dataset){.count = 2,
                               .x = x,
                               .y = y,
                               .functionals = (ksv_functional[]){0, KSV_DERIVATIVE(1)}},
                &error),
        KSV_BAD_INPUT);
    assert_int_equal(ksv_fit(estimator,
                             &(ksv_dataset){.count = 2,
                                            .x = x,
                                            .y = y,
                                            .functionals = (ksv_functional[]){0, KSV_LAPLACIAN}},
                             &error),
                     KSV_BAD_INPUT);
    assert_int_equal(ksv_learn(estimator, &(ksv_dataset){.count = 2, .x = x, .y = y}, NULL, &error),
                     KSV_BAD_INPUT);
    assert_int_equal(
        ksv_fit(estimator, &(ksv_dataset){.count = 2, .x = (double[]){0, 0}, .y = y}, &error),
        KSV_FAILED);
    assert_non_null(strstr(error.message, "samples 1 and 2"));
    assert_int_equal(ksv_predict(estimator, &(ksv_dataset){.count = 1, .x = x}, &value, &error),
                     KSV_OK);
    assert_near(value, 5, 1e-14);
    ksv_estimator_free(estimator);
}

static void a_fit_that_stops_early_or_is_ruined_fails(void **state) {
    (void)state;
    ksv_error error;
    ksv_estimator *window = new_estimator("window_krls", 1, (const char *[]){"ridge=0", NULL});
    const ksv_dataset duplicates = {.count = 3, .x = (double[]){0, 0, 1}, .y = (double[]){1, 2, 0}};
    assert_int_equal(ksv_fit(window, &duplicates, &error), KSV_FAILED);
    assert_non_null(strstr(error.message, "singular at step 2"));
    assert_int_equal(ksv_summarise(window).steps, 0);
    ksv_estimator_free(window);

    double x[200], y[200];
    for (size_t i = 0; i < 200; i++) {
        x[i] = sin((double)i);
        y[i] = fabs(x[i]) - 0.6;
    }
    ksv_estimator *greedy =
        new_estimator("greedy", 1, (const char *[]){"kernel=gaussian", "rule=f_over_p", NULL});
    assert_int_equal(ksv_fit(greedy, &(ksv_dataset){.count = 200, .x = x, .y = y}, &error),
                     KSV_FAILED);
    assert_non_null(strstr(error.message, "worse than their mean"));
    ksv_estimator_free(greedy);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(hermite_data_give_the_known_interpolant),
                                       cmocka_unit_test(a_filter_learns_row_by_row),
                                       cmocka_unit_test(rows_count_by_their_weights),
                                       cmocka_unit_test(a_fit_that_stops_early_or_is_ruined_fails),
                                       cmocka_unit_test(a_contradicting_row_is_passed_over),
                                       cmocka_unit_test(failures_have_messages_and_keep_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
