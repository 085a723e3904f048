/* y = sin(10x) + noise up to a given step and sin(12x) + noise after it, with x uniform on [0, 1].
 * Singh, Ahuja and Moulin, equations 20 and 21. Their N(0, 0.5) is read as a variance. */
#include "numeric/elementary.h"
#include "problems/problem.h"

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    ksv_data data = ksv_data_new(scope, problem, NULL);
    data.is_in_time_order = true;
    size_t switch_at = ksv_integer(&problem->settings, "switch_at");
    ksv_draw_rows(&data.train, seed, KSV_FOR_TRAINING, 0, 1);
    ksv_draw_rows(&data.test, seed, KSV_FOR_TESTING, 0, 1);
    for (size_t i = 0; i < data.train.count; i++)
        data.train.y[i] += ksv_sin((i < switch_at ? 10 : 12) * data.train.x[i]);
    double *later = ksv_alloc(scope, data.test.count, sizeof *later);
    for (size_t i = 0; i < data.test.count; i++) {
        data.test.y[i] = ksv_sin(10 * data.test.x[i]);
        later[i] = ksv_sin(12 * data.test.x[i]);
    }
    ksv_add_target_noise(scope, problem, &data, seed, KSV_FOR_TRAINING, 1);
    data = ksv_data_sharded(scope, data, team);
    ksv_change_test(scope, &data, switch_at)->y = later;
    return data;
}

static const ksv_param samples = KSV_SAMPLES_PARAM("500");
static const ksv_param switch_at = {.name = "switch_at",
                                    .type = KSV_INTEGER,
                                    .fallback = "250",
                                    .help = "the last step of sin(10x)",
                                    .max = 1e10};
static const ksv_param noise_variance = KSV_NOISE_PARAM("0.5");
static const ksv_param test_samples = KSV_TEST_SAMPLES_PARAM("100");

const ksv_problem_type ksv_drifting_sine_problem = {
    .about = {.name = "drifting_sine",
              .summary =
                  "A noisy sine that changes frequency; tested against the function in force",
              .paper = "Singh, Ahuja and Moulin, 2012, section 6.1",
              .params = KSV_PARAMS(&samples, &switch_at, &noise_variance, &test_samples,
                                   KSV_NOISE_PARAMS)},
    .inputs = 1,
    .has_clean_targets = true,
    .prepare = ksv_prepare_samples,
    .generate = generate};
