#include "prepare/noise.h"

#include "numeric/elementary.h"

#define IMPULSE_SHARE 0.05
#define IMPULSE_GAIN 10.0

const ksv_param ksv_noise_param = {
    .name = "noise",
    .type = KSV_CHOICE,
    .fallback = "gaussian",
    .help =
        "the noise's distribution; impulsive is normal, but one draw in 20 is 10 times as large",
    .unset = "gaussian",
    KSV_CHOICES("gaussian", "impulsive", "laplace", "uniform")};

ksv_noise ksv_noise_of(const ksv_settings *settings) {
    double variance = ksv_number(settings, "noise_variance");
    return (ksv_noise){(ksv_noise_kind)ksv_integer(settings, "noise"),
                       variance > 0 ? sqrt(variance) : 0, .impulse_rate = IMPULSE_SHARE};
}

/* Symmetric, with the characteristic function exp(−|t/√2|^α), by the method of Chambers, Mallows
 * and Stuck. */
static double stable_draw(double alpha, ksv_random *random) {
    double angle = KSV_PI * (ksv_uniform(random) - 0.5), wait = -ksv_log(ksv_uniform(random));
    double logarithm =
        (1 - alpha) * ksv_log(ksv_cos((1 - alpha) * angle) / wait) - ksv_log(ksv_cos(angle));
    return ksv_sin(alpha * angle) * ksv_exp(logarithm / alpha) / sqrt(2);
}

/* Of variance 1, if it has one. */
static double standard_draw(ksv_noise noise, ksv_random *random) {
    if (noise.kind == KSV_STABLE_NOISE)
        return stable_draw(noise.alpha, random);
    if (noise.kind == KSV_NORMAL_NOISE)
        return ksv_normal(random);
    double share = ksv_uniform(random);
    if (noise.kind == KSV_UNIFORM_NOISE)
        return sqrt(12) * (share - 0.5);
    if (noise.kind == KSV_LAPLACE_NOISE)
        return copysign(ksv_log(1 - 2 * fabs(share - 0.5)), share - 0.5) / sqrt(2);
    return (share < noise.impulse_rate ? IMPULSE_GAIN : 1) * ksv_normal(random) /
           sqrt(1 + noise.impulse_rate * (IMPULSE_GAIN * IMPULSE_GAIN - 1));
}

double ksv_noise_draw(ksv_noise noise, ksv_random *random) {
    return noise.deviation > 0 ? noise.deviation * standard_draw(noise, random) : 0;
}
