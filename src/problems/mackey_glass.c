/* The chaotic series of x′(t) = 0.2·x(t − τ) / (1 + x(t − τ)¹⁰) − 0.1·x(t), sampled every 6 time
 * units, from a random history. The test rows follow the training rows. */
#include "problems/problem.h"

enum { STEPS_PER_UNIT = 4, STRIDE = 6 * STEPS_PER_UNIT, TRANSIENT = 200 };

static double feedback(double x) {
    double square = x * x, fourth = square * square;
    return 0.2 * x / (1 + fourth * fourth * square);
}

/* By the trapezoidal rule, which is explicit here because the equation is linear in x(t). */
static void integrate(ksv_scope *scope, double *series, size_t count, size_t lag, ksv_seed seed) {
    const double half_step = 0.5 / STEPS_PER_UNIT;
    ksv_random random = ksv_random_stream(seed, KSV_FOR_HISTORY, 0);
    double x = 0.5 + 0.4 * ksv_uniform(&random), *past = ksv_alloc(scope, lag, sizeof *past);
    for (size_t i = 0; i < lag; i++)
        past[i] = feedback(x);
    for (size_t step = 0, oldest = 0; step < (TRANSIENT + count) * STRIDE; step++) {
        if (step % STRIDE == 0 && step / STRIDE >= TRANSIENT)
            series[step / STRIDE - TRANSIENT] = x;
        size_t next = oldest + 1 < lag ? oldest + 1 : 0;
        double drive = past[oldest] + past[next];
        past[oldest] = feedback(x);
        oldest = next;
        x = (x * (1 - 0.1 * half_step) + half_step * drive) / (1 + 0.1 * half_step);
    }
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    ksv_data data = ksv_data_new(scope, problem, team);
    size_t embed = problem->shape.inputs,
           span = embed - 1 + ksv_integer(&problem->settings, "horizon");
    size_t rows = data.train.count + data.test.count;
    double *clean = ksv_alloc(scope, rows + span, sizeof *clean);
    integrate(scope, clean, rows + span, ksv_integer(&problem->settings, "delay") * STEPS_PER_UNIT,
              seed);
    double *noisy = ksv_duplicate(scope, clean, rows + span, sizeof *clean);
    ksv_add_noise(&problem->settings, noisy, rows + span, seed, KSV_FOR_TRAINING);
    data.clean_targets = clean + span;
    for (size_t t = 0; t < rows; t++)
        *ksv_row_in_time(&data, t, noisy + t) = (t < data.train.count ? noisy : clean)[t + span];
    return data;
}

static const ksv_param samples = KSV_SAMPLES_PARAM("2000");
static const ksv_param embed = {.name = "embed",
                                .type = KSV_INTEGER,
                                .fallback = "7",
                                .help = "past values in a row, oldest first",
                                .min = 1,
                                .max = 1e4};
static const ksv_param horizon = {.name = "horizon",
                                  .type = KSV_INTEGER,
                                  .fallback = "1",
                                  .help = "steps from the last input to the target",
                                  .min = 1,
                                  .max = 1e6};
static const ksv_param delay = {
    .name = "delay",
    .type = KSV_INTEGER,
    .fallback = "30",
    .help = "the delay of the feedback, in time units; the series is chaotic from 17",
    .min = 1,
    .max = 1000};
static const ksv_param noise_variance = {
    .name = "noise_variance",
    .type = KSV_REAL,
    .fallback = "0",
    .help = "the variance of the noise on the series; test targets have none"};
static const ksv_param test_samples = KSV_TEST_SAMPLES_PARAM("500");

const ksv_problem_type ksv_mackey_glass_problem = {
    .about = {.name = "mackey_glass",
              .summary = "Prediction of a chaotic series, from a delay equation",
              .paper =
                  "Mackey and Glass, Oscillation and chaos in physiological control systems, 1977",
              .params = KSV_PARAMS(&samples, &embed, &horizon, &delay, &noise_variance,
                                   &test_samples, KSV_NOISE_PARAMS)},
    .inputs_key = "embed",
    .is_series = true,
    .has_clean_targets = true,
    .prepare = ksv_prepare_samples,
    .generate = generate};
