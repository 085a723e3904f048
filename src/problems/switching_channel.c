/* y = tanh(h₀sₜ + … + h₄sₜ₋₄) + noise, where h changes at a given step. The test targets follow the
 * h of the step that is scored. */
#include "numeric/elementary.h"
#include "problems/problem.h"

enum { INPUTS = 5 };

static void prepare(ksv_scope *scope, ksv_problem *problem) {
    if (!ksv_setting(&problem->settings, "snr_db")->is_set)
        ksv_setting_fill(scope, &problem->settings, "noise_variance",
                         ksv_integer(&problem->settings, "source") ? "0.0007" : "0.005");
    ksv_prepare_samples(scope, problem);
}

static double output(const double *inputs, bool is_later) {
    static const double taps[2][INPUTS] = {{1, -0.3817, -0.1411, 0.5789, 0.191},
                                           {1, -0.087, 0.9852, -0.2826, -0.1711}};
    double sum = 0;
    for (size_t lag = 0; lag < INPUTS; lag++)
        sum += taps[is_later][lag] * inputs[INPUTS - 1 - lag];
    return 1 - 2 / (1 + ksv_exp(2 * sum));
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    ksv_data data = ksv_data_new(scope, problem, team);
    size_t rows = data.train.count + data.test.count;
    const ksv_settings *settings = &problem->settings;
    bool is_uniform = ksv_integer(settings, "source");
    size_t switch_at = ksv_integer(settings, "switch_at");
    double *signal = ksv_alloc(scope, rows + INPUTS, sizeof *signal),
           *later = ksv_change_test(scope, &data, switch_at)->y;
    for (size_t t = 0; t < rows + INPUTS; t++) {
        ksv_random random = ksv_random_stream(seed, KSV_FOR_TRAINING, t);
        signal[t] = is_uniform ? ksv_uniform(&random) : ksv_normal(&random);
    }
    for (size_t t = 0; t < data.train.count; t++)
        *ksv_row_in_time(&data, t, signal + t) = output(signal + t, t >= switch_at);
    for (size_t t = data.train.count; t < rows; t++) {
        *ksv_row_in_time(&data, t, signal + t) = output(signal + t, false);
        later[t - data.train.count] = output(signal + t, true);
    }
    ksv_add_target_noise(scope, problem, &data, seed, KSV_FOR_NOISE, 0);
    return data;
}

static const ksv_param samples = KSV_SAMPLES_PARAM("1500");
static const ksv_param switch_at = {.name = "switch_at",
                                    .type = KSV_INTEGER,
                                    .fallback = "500",
                                    .help = "the last step of the first channel",
                                    .max = 1e10};
static const ksv_param source = {.name = "source",
                                 .type = KSV_CHOICE,
                                 .fallback = "normal",
                                 .help = "the signal: standard normal, or uniform on [0, 1]",
                                 KSV_CHOICES("normal", "uniform")};
static const ksv_param noise_variance =
    KSV_AUTO_PARAM("noise_variance", KSV_REAL,
                   "the variance of the noise on the training rows; auto is about 20 dB below the "
                   "output: 0.005, or "
                   "0.0007 with a uniform source");
static const ksv_param test_samples = KSV_TEST_SAMPLES_PARAM("500");

const ksv_problem_type ksv_switching_channel_problem = {
    .about = {.name = "switching_channel",
              .summary =
                  "A saturating channel that changes abruptly; tested against the one in force",
              .paper = "Van Vaerenbergh, Lazaro-Gredilla and Santamaria, Kernel recursive "
                       "least-squares tracker for time-varying regression, 2012",
              .params = KSV_PARAMS(&samples, &switch_at, &source, &noise_variance, &test_samples,
                                   KSV_NOISE_PARAMS)},
    .inputs = INPUTS,
    .has_clean_targets = true,
    .prepare = prepare,
    .generate = generate};
