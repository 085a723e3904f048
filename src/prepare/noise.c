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
                       variance > 0 ? sqrt(variance) : 0};
}

/* Of variance 1. */
static double standard_draw(ksv_noise_kind kind, ksv_random *random) {
    if (kind == KSV_NORMAL_NOISE)
        return ksv_normal(random);
    double share = ksv_uniform(random);
    if (kind == KSV_UNIFORM_NOISE)
        return sqrt(12) * (share - 0.5);
    if (kind == KSV_LAPLACE_NOISE)
        return copysign(ksv_log(1 - 2 * fabs(share - 0.5)), share - 0.5) / sqrt(2);
    return (share < IMPULSE_SHARE ? IMPULSE_GAIN : 1) * ksv_normal(random) /
           sqrt(1 + IMPULSE_SHARE * (IMPULSE_GAIN * IMPULSE_GAIN - 1));
}

double ksv_noise_draw(ksv_noise noise, ksv_random *random) {
    return noise.deviation > 0 ? noise.deviation * standard_draw(noise.kind, random) : 0;
}
