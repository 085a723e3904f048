/* vₜ = 1.1·exp(−|vₜ₋₁|) + uₜ from v₀ = 0.5, with uₜ normal of variance 1/16. The input is uₜ, and
 * the target vₜ² + noise. */
#include "numeric/elementary.h"
#include "problems/problem.h"

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    ksv_data data = ksv_data_new(scope, problem, team);
    size_t rows = data.train.count + data.test.count;
    const double *drive = ksv_draw_normals(scope, rows, seed, KSV_FOR_TRAINING, 0.25);
    double state = 0.5;
    for (size_t t = 0; t < rows; t++) {
        state = 1.1 * ksv_exp(-fabs(state)) + drive[t];
        *ksv_row_in_time(&data, t, drive + t) = state * state;
    }
    ksv_add_target_noise(scope, problem, &data, seed, KSV_FOR_NOISE, 0);
    return data;
}

static const ksv_param samples = KSV_SAMPLES_PARAM("3000");
static const ksv_param noise_variance = KSV_NOISE_PARAM("1");
static const ksv_param test_samples = KSV_TEST_SAMPLES_PARAM("500");

const ksv_problem_type ksv_richard_system_problem = {
    .about = {.name = "richard_system",
              .summary = "Identification of a nonlinear system with a hidden state",
              .paper = "Richard, Bermudez and Honeine, Online prediction of time series data with "
                       "kernels, 2009, figure 2",
              .params = KSV_PARAMS(&samples, &noise_variance, &test_samples, KSV_NOISE_PARAMS)},
    .inputs = 1,
    .has_clean_targets = true,
    .prepare = ksv_prepare_samples,
    .generate = generate};
