/* y = aᵀx + 0.1·(bᵀx)² + noise. The five inputs are standard normal, and so are a and b, which each
 * trial draws anew. */
#include "numeric/elementary.h"
#include "problems/problem.h"

enum { INPUTS = 5 };

static void fill(ksv_samples *rows, ksv_seed seed, ksv_purpose purpose, const double *a,
                 const double *b) {
    ksv_shard held = ksv_held_shard(rows);
    for (size_t i = held.first; i < held.first + held.count; i++) {
        ksv_random random = ksv_random_stream(seed, purpose, i);
        double *x = ksv_row(rows, i), linear = 0, root = 0;
        for (size_t k = 0; k < INPUTS; k++) {
            x[k] = ksv_normal(&random);
            linear += a[k] * x[k];
            root += b[k] * x[k];
        }
        rows->y[i] = linear + 0.1 * root * root;
    }
    ksv_share_values(rows, rows->y, 1);
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    ksv_data data = ksv_data_new(scope, problem, team);
    const double *a = ksv_draw_normals(scope, (size_t)2 * INPUTS, seed, KSV_FOR_OFFSET, 1);
    fill(&data.train, seed, KSV_FOR_TRAINING, a, a + INPUTS);
    fill(&data.test, seed, KSV_FOR_TESTING, a, a + INPUTS);
    ksv_add_target_noise(scope, problem, &data, seed, KSV_FOR_NOISE, 0);
    return data;
}

static const ksv_param samples = KSV_SAMPLES_PARAM("15000");
static const ksv_param noise_variance = KSV_NOISE_PARAM("0.0025");
static const ksv_param test_samples = KSV_TEST_SAMPLES_PARAM("500");

const ksv_problem_type ksv_quadratic_system_problem = {
    .about = {.name = "quadratic_system",
              .summary = "A random linear function of five inputs, plus a small square",
              .paper = "Bouboulis, Chouvardas and Theodoridis, Online distributed learning over "
                       "networks in RKH spaces using random Fourier features, 2018",
              .params = KSV_PARAMS(&samples, &noise_variance, &test_samples, KSV_NOISE_PARAMS)},
    .inputs = INPUTS,
    .has_clean_targets = true,
    .prepare = ksv_prepare_samples,
    .generate = generate};
