/* The installed API beyond predictions. */
#include "check.h"
#include "kernsieve/kernsieve.h"

#include <stdlib.h>
#include <string.h>

static ksv_estimator *fitted(const char *learner, const char *const *settings, ksv_dataset rows) {
    ksv_estimator *estimator;
    assert_int_equal(ksv_estimator_new(&estimator, learner, 1, settings, NULL), KSV_OK);
    assert_int_equal(ksv_fit(estimator, &rows, NULL), KSV_OK);
    return estimator;
}

static ksv_estimator *reloaded(ksv_estimator *estimator) {
    void *bytes;
    size_t length;
    assert_int_equal(ksv_to_bytes(estimator, &bytes, &length, NULL), KSV_OK);
    ksv_estimator_free(estimator);
    assert_int_equal(ksv_from_bytes(&estimator, bytes, length, NULL), KSV_OK);
    free(bytes);
    return estimator;
}

/* One row y at 0 gives f = y·k with k = exp(−x²/2), and the deviation |y|·√(1 − k²). */
static void two_outputs_of_one_row(void **state) {
    (void)state;
    const double y[] = {2, -30}, k = exp(-2), normal_quantile = 1.6448536269514722;
    ksv_estimator *model = reloaded(
        fitted("interpolation", (const char *[]){"kernel=gaussian", "sigma=1", "outputs=2", NULL},
               (ksv_dataset){.count = 1, .x = (double[]){0}, .y = y}));
    double values[2], deviations[2], lows[2], highs[2], gradients[2];
    unsigned char is_outside;
    ksv_answers wanted = {.values = values,
                          .deviations = deviations,
                          .level = 0.9,
                          .lows = lows,
                          .highs = highs,
                          .gradients = gradients,
                          .is_outside = &is_outside};
    const ksv_dataset asked = {.count = 1, .x = (double[]){2}};
    assert_int_equal(ksv_answer(model, &asked, &wanted, NULL), KSV_OK);
    for (size_t i = 0; i < 2; i++) {
        assert_near(values[i], y[i] * k, 1e-14);
        assert_near(gradients[i], -2 * y[i] * k, 1e-14);
        assert_near(deviations[i], fabs(y[i]) * sqrt(1 - k * k), 1e-13);
        assert_near((highs[i] - lows[i]) / 2, normal_quantile * deviations[i], 1e-7);
    }
    assert_true(is_outside);

    ksv_error error;
    wanted.level = 1;
    assert_int_equal(ksv_answer(model, &asked, &wanted, &error), KSV_BAD_INPUT);
    assert_non_null(strstr(error.message, "between 0 and 1"));
    ksv_estimator_free(model);
}

static void suggestions_spread_out(void **state) {
    (void)state;
    ksv_estimator *model =
        fitted("greedy", (const char *[]){"sigma=1", NULL},
               (ksv_dataset){.count = 1, .x = (double[]){0}, .y = (double[]){1}});
    const ksv_dataset candidates = {.count = 4, .x = (double[]){0, 3.9, 2, 4}};
    size_t picks[4];
    assert_int_equal(ksv_suggest(model, &candidates, 4, picks, NULL), KSV_OK);
    assert_memory_equal(picks, ((size_t[]){3, 2, 1, 0}), sizeof picks);
    assert_int_equal(ksv_suggest(model, &candidates, 5, picks, NULL), KSV_BAD_INPUT);
    ksv_estimator_free(model);
}

static void an_estimator_without_rows_refuses(void **state) {
    (void)state;
    ksv_estimator *model;
    assert_int_equal(ksv_estimator_new(&model, "greedy", 1, NULL, NULL), KSV_OK);
    const ksv_dataset asked = {.count = 1, .x = (double[]){2}};
    double value, deviation;
    size_t pick;
    char *source;
    assert_int_equal(
        ksv_answer(model, &asked, &(ksv_answers){.values = &value, .deviations = &deviation}, NULL),
        KSV_BAD_INPUT);
    assert_int_equal(ksv_suggest(model, &asked, 1, &pick, NULL), KSV_BAD_INPUT);
    assert_int_equal(ksv_export(model, "model", &source, NULL), KSV_BAD_INPUT);
    assert_null(source);
    ksv_estimator_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(two_outputs_of_one_row),
                                       cmocka_unit_test(suggestions_spread_out),
                                       cmocka_unit_test(an_estimator_without_rows_refuses)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
