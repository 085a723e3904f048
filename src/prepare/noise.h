/* White noise of a given size, in one of five distributions. Tables take the first four. */
#pragma once

#include "base/params.h"
#include "base/random.h"

typedef enum {
    KSV_NORMAL_NOISE,
    KSV_IMPULSIVE_NOISE,
    KSV_LAPLACE_NOISE,
    KSV_UNIFORM_NOISE,
    KSV_STABLE_NOISE
} ksv_noise_kind;

typedef struct {
    ksv_noise_kind kind;
    double deviation;
    double impulse_rate, alpha; /* of impulsive noise, and of α-stable noise */
} ksv_noise;

extern const ksv_param ksv_noise_param;

/* From the settings `noise` and `noise_variance`. */
ksv_noise ksv_noise_of(const ksv_settings *settings);
/* Takes nothing from the stream if there is no noise. */
double ksv_noise_draw(ksv_noise noise, ksv_random *random);
