/* With g = exp(−dₜ₋₁²), dₜ = (0.8 − 0.5g)·dₜ₋₁ − (0.3 + 0.9g)·dₜ₋₂ + 0.1·sin(π·dₜ₋₁), from
 * d₋₁ = d₀ = 0.1. It is observed with noise, and predicted from the last two observations. */
#include "numeric/elementary.h"
#include "problems/problem.h"

enum { INPUTS = 2 };

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    ksv_data data = ksv_data_new(scope, problem, team);
    size_t rows = data.train.count + data.test.count;
    double *clean = ksv_alloc(scope, rows + INPUTS, sizeof *clean);
    clean[0] = clean[1] = 0.1;
    for (size_t t = INPUTS; t < rows + INPUTS; t++) {
        double last = clean[t - 1], g = ksv_exp(-last * last);
        clean[t] =
            (0.8 - 0.5 * g) * last - (0.3 + 0.9 * g) * clean[t - 2] + 0.1 * ksv_sin(KSV_PI * last);
    }
    double *noisy = ksv_duplicate(scope, clean, rows + INPUTS, sizeof *clean);
    ksv_add_noise(&problem->settings, noisy, rows + INPUTS, seed, KSV_FOR_NOISE);
    data.clean_targets = clean + INPUTS;
    for (size_t t = 0; t < rows; t++)
        *ksv_row_in_time(&data, t, noisy + t) = (t < data.train.count ? noisy : clean)[t + INPUTS];
    return data;
}

static const ksv_param samples = KSV_SAMPLES_PARAM("3000");
static const ksv_param noise_variance = {
    .name = "noise_variance",
    .type = KSV_REAL,
    .fallback = "0.01",
    .help = "the variance of the noise on the series; test targets have none"};
static const ksv_param test_samples = KSV_TEST_SAMPLES_PARAM("500");

const ksv_problem_type ksv_dodd_series_problem = {
    .about = {.name = "dodd_series",
              .summary = "Prediction of a nonlinear series that is observed with noise",
              .paper = "Richard, Bermudez and Honeine, Online prediction of time series data with "
                       "kernels, 2009, figure 1",
              .params = KSV_PARAMS(&samples, &noise_variance, &test_samples, KSV_NOISE_PARAMS)},
    .inputs = INPUTS,
    .is_series = true,
    .has_clean_targets = true,
    .prepare = ksv_prepare_samples,
    .generate = generate};
