/* y = 10·sin(πx₁x₂) + 20·(x₃ − ½)² + 10·x₄ + 5·x₅ + noise, with x uniform on the unit cube. */
#include "numeric/elementary.h"
#include "problems/problem.h"

static void add_function(ksv_samples *rows) {
    ksv_shard held = ksv_held_shard(rows);
    for (size_t i = held.first; i < held.first + held.count; i++) {
        const double *x = ksv_row(rows, i);
        rows->y[i] += 10 * ksv_sin(KSV_PI * x[0] * x[1]) + 20 * (x[2] - 0.5) * (x[2] - 0.5) +
                      10 * x[3] + 5 * x[4];
    }
    ksv_share_values(rows, rows->y, 1);
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    ksv_data data = ksv_data_new(scope, problem, team);
    ksv_draw_rows(&data.train, seed, KSV_FOR_TRAINING, 0, 1);
    ksv_draw_rows(&data.test, seed, KSV_FOR_TESTING, 0, 1);
    add_function(&data.train);
    add_function(&data.test);
    ksv_add_target_noise(scope, problem, &data, seed, KSV_FOR_TRAINING, data.train.inputs);
    return data;
}

static const ksv_param samples = KSV_SAMPLES_PARAM("10000");
static const ksv_param inputs = {.name = "inputs",
                                 .type = KSV_INTEGER,
                                 .fallback = "10",
                                 .help = "columns; only the first five matter",
                                 .min = 5,
                                 .max = 1e5};
static const ksv_param noise_variance = KSV_NOISE_PARAM("1");
static const ksv_param test_samples = KSV_TEST_SAMPLES_PARAM("2000");

const ksv_problem_type ksv_friedman_problem = {
    .about = {.name = "friedman",
              .summary = "Friedman's first function, at any size",
              .paper = "Friedman, Multivariate adaptive regression splines, 1991",
              .params =
                  KSV_PARAMS(&samples, &inputs, &noise_variance, &test_samples, KSV_NOISE_PARAMS)},
    .inputs_key = "inputs",
    .has_clean_targets = true,
    .prepare = ksv_prepare_samples,
    .generate = generate};
