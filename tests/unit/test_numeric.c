/* The random numbers and the minimiser, against known answers. */
#include "check.h"
#include "numeric/minimise.h"

static void streams_are_those_of_philox(ksv_scope *scope) {
    (void)scope;
    /* From numpy.random.Philox, with the key (11, 5), at the counters (3, 7, 0, 0) and (3, 7, 1,
     * 0). */
    const uint64_t words[] = {0x179e04aa001d0115, 0xa0ec53a5f9553138, 0x28a6948b0421b8c7,
                              0x93b9542b9b025acb, 0x870361ee4fc79b15, 0x65ead14f1c1fda6b};
    ksv_random random = ksv_random_stream((ksv_seed){11, 5}, KSV_FOR_WIDTH, 7);
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(ksv_random_below(&random, SIZE_MAX), words[i]);
}

enum { INPUTS = 10 };

/* It has no value where x₀ > 1.5. */
static double rosenbrock(ksv_scope *scope, void *calls, const double *x, double *gradient) {
    (void)scope;
    ++*(size_t *)calls;
    double value = gradient[0] = 0;
    for (size_t i = 0; i + 1 < INPUTS; i++) {
        double valley = x[i + 1] - x[i] * x[i];
        value += 100 * valley * valley + (1 - x[i]) * (1 - x[i]);
        gradient[i] += -400 * valley * x[i] - 2 * (1 - x[i]);
        gradient[i + 1] = 200 * valley;
    }
    return x[0] > 1.5 ? INFINITY : value;
}

static void the_minimiser_follows_a_curved_valley(ksv_scope *scope) {
    size_t calls = 0;
    ksv_minimisation task = {.evaluate = rosenbrock,
                             .context = &calls,
                             .count = INPUTS,
                             .most_evaluations = 150,
                             .late_evaluations = 150};
    double x[INPUTS] = {0};
    assert_near(ksv_minimise(scope, &task, x), 0, 1e-9);
    for (size_t i = 0; i < INPUTS; i++)
        assert_near(x[i], 1, 1e-4);

    calls = 0;
    task.most_evaluations = 7;
    assert_true(ksv_minimise(scope, &task, (double[INPUTS]){0}) < INPUTS - 1);
    assert_int_equal(calls, 7);
    assert_true(ksv_minimise(scope, &task, (double[INPUTS]){2}) == INFINITY);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(streams_are_those_of_philox),
                                       SCOPED(the_minimiser_follows_a_curved_valley)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
