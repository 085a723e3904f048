/* Symbols sₜ of ±1 pass through zₜ = sₜ + 0.5·sₜ₋₁, and arrive as rₜ = zₜ − 0.9·zₜ² + noise. The
 * inputs are rₜ₋₄ to rₜ, and the target is sₜ₋₃. */
#include "problems/problem.h"

enum { INPUTS = 5 };

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    ksv_data data = ksv_data_new(scope, problem, team);
    size_t rows = data.train.count + data.test.count;
    size_t length = rows + INPUTS;
    double *symbols = ksv_draw_normals(scope, length, seed, KSV_FOR_TRAINING, 1);
    double *received = ksv_alloc(scope, length, sizeof *received);
    for (size_t t = 0; t < length; t++)
        symbols[t] = copysign(1, symbols[t]);
    for (size_t t = 0; t < length; t++) {
        double z = symbols[t] + (t ? 0.5 * symbols[t - 1] : 0);
        received[t] = z - 0.9 * z * z;
    }
    ksv_add_noise(&problem->settings, received, length, seed, KSV_FOR_NOISE);
    for (size_t t = 0; t < rows; t++)
        *ksv_row_in_time(&data, t, received + t + 1) = symbols[t + INPUTS - 3];
    return data;
}

static const ksv_param samples = KSV_SAMPLES_PARAM("1000");
static const ksv_param noise_variance = {.name = "noise_variance",
                                         .type = KSV_REAL,
                                         .fallback = "0.16",
                                         .help = "the variance of the noise at the receiver"};
static const ksv_param test_samples = KSV_TEST_SAMPLES_PARAM("500");

const ksv_problem_type ksv_channel_equalization_problem = {
    .about = {.name = "channel_equalization",
              .summary = "Recovering binary symbols from a nonlinear, noisy channel",
              .paper = "Liu, Principe and Haykin, Kernel adaptive filtering, 2010, figure 2.12",
              .params = KSV_PARAMS(&samples, &noise_variance, &test_samples, KSV_NOISE_PARAMS)},
    .inputs = INPUTS,
    .has_symbols = true,
    .prepare = ksv_prepare_samples,
    .generate = generate};
