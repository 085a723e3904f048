/* The chaotic series of x′(t) = 0.2·x(t − 30) / (1 + x(t − 30)¹⁰) − 0.1·x(t), sampled every 6 time
 * units, from a random history. The test rows follow the training rows. */
#include "problems/problem.h"

enum {
    STEPS_PER_UNIT = 4,
    DELAY = 30 * STEPS_PER_UNIT,
    STRIDE = 6 * STEPS_PER_UNIT,
    TRANSIENT = 200
};

static void prepare(ksv_scope *scope, ksv_problem *problem) {
    (void)scope;
    problem->shape =
        ksv_shape_of_samples(&problem->settings, ksv_integer(&problem->settings, "embed"));
    problem->shape.is_series = true;
}

static double feedback(double x) {
    double square = x * x, fourth = square * square;
    return 0.2 * x / (1 + fourth * fourth * square);
}

/* By the trapezoidal rule, which is explicit here because the equation is linear in x(t). */
static void integrate(double *series, size_t count, ksv_seed seed) {
    const double half_step = 0.5 / STEPS_PER_UNIT;
    ksv_random random = ksv_random_stream(seed, KSV_FOR_HISTORY, 0);
    double x = 0.5 + 0.4 * ksv_uniform(&random), past[DELAY];
    for (size_t i = 0; i < DELAY; i++)
        past[i] = feedback(x);
    for (size_t step = 0; step < (TRANSIENT + count) * STRIDE; step++) {
        if (step % STRIDE == 0 && step / STRIDE >= TRANSIENT)
            series[step / STRIDE - TRANSIENT] = x;
        double drive = past[step % DELAY] + past[(step + 1) % DELAY];
        past[step % DELAY] = feedback(x);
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
    integrate(clean, rows + span, seed);
    double *noisy = ksv_draw_noise(scope, rows + span, seed, KSV_FOR_TRAINING,
                                   ksv_noise_of(&problem->settings));
    for (size_t t = 0; t < rows + span; t++)
        noisy[t] += clean[t];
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
static const ksv_param noise_variance = {.name = "noise_variance",
                                         .type = KSV_REAL,
                                         .fallback = "0",
                                         .help =
                                             "of the noise on the series; test targets have none"};
static const ksv_param test_samples = KSV_TEST_SAMPLES_PARAM("500");

const ksv_problem_type ksv_mackey_glass_problem = {
    .about = {.name = "mackey_glass",
              .summary = "Prediction of a chaotic series, with a delay of 30",
              .paper =
                  "Mackey and Glass, Oscillation and chaos in physiological control systems, 1977",
              .params = KSV_PARAMS(&samples, &embed, &horizon, &noise_variance, &test_samples,
                                   &ksv_noise_param)},
    .prepare = prepare,
    .generate = generate};
