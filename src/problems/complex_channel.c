/* The source is sₙ = 0.7·(√(1 − ρ²)·Xₙ + iρ·Yₙ), with X and Y standard normal. It passes through
 *
 *     tₙ = (−0.9 + 0.8i)·sₙ + (0.6 − 0.7i)·sₙ₋₁
 *     rₙ = tₙ + (0.1 + 0.15i)·tₙ² + (0.06 + 0.05i)·tₙ³ + noise
 *
 * The inputs are rₙ₋₂ to rₙ₊₂, and the target is sₙ, each as its real and imaginary part. */
#include "problems/problem.h"

#include <complex.h>

enum { TAPS = 5, DELAY = 2 };

static void prepare(ksv_scope *scope, ksv_problem *problem) {
    static const char *const parts[] = {"real", "imaginary", NULL};
    ksv_prepare_samples(scope, problem);
    problem->shape.outputs = 2;
    problem->targets = parts;
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    ksv_data data = ksv_data_new(scope, problem, team);
    size_t rows = data.train.count + data.test.count, length = rows + TAPS;
    double rho = ksv_number(&problem->settings, "rho"),
           *source = ksv_draw_normals(scope, 2 * length, seed, KSV_FOR_TRAINING, 0.7),
           *received = ksv_alloc(scope, 2 * length, sizeof *received);
    double complex before = 0;
    for (size_t n = 0; n < length; n++) {
        source[2 * n] *= sqrt(1 - rho * rho);
        source[2 * n + 1] *= rho;
        double complex s = source[2 * n] + source[2 * n + 1] * I,
                       t = (-0.9 + 0.8 * I) * s + (0.6 - 0.7 * I) * before,
                       r = t + (0.1 + 0.15 * I) * t * t + (0.06 + 0.05 * I) * t * t * t;
        received[2 * n] = creal(r);
        received[2 * n + 1] = cimag(r);
        before = s;
    }
    ksv_add_noise(&problem->settings, received, 2 * length, seed, KSV_FOR_NOISE);
    for (size_t n = 0; n < rows; n++)
        memcpy(ksv_row_in_time(&data, n, received + 2 * (n + 1)), source + 2 * (n + TAPS - DELAY),
               2 * sizeof *source);
    return data;
}

static const ksv_param samples = KSV_SAMPLES_PARAM("5000");
static const ksv_param rho = {
    .name = "rho",
    .type = KSV_REAL,
    .fallback = "0.7071067811865476",
    .help = "the source is circular at the default, sqrt(1/2), and far from it near 0 or 1",
    .max = 1};
static const ksv_param noise_variance = {
    .name = "noise_variance",
    .type = KSV_REAL,
    .fallback = "0.016",
    .help = "the variance of each part of the noise at the receiver"};
static const ksv_param test_samples = KSV_TEST_SAMPLES_PARAM("500");

const ksv_problem_type ksv_complex_channel_problem = {
    .about = {.name = "complex_channel",
              .summary = "Recovering a complex signal from a nonlinear, noisy channel",
              .paper =
                  "Bouboulis and Theodoridis, Extension of Wirtinger's calculus to reproducing "
                  "kernel Hilbert spaces and the complex kernel LMS, 2011",
              .params =
                  KSV_PARAMS(&samples, &rho, &noise_variance, &test_samples, KSV_NOISE_PARAMS)},
    .inputs = (size_t)2 * TAPS,
    .prepare = prepare,
    .generate = generate};
