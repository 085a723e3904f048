/* The noise of generated problems. Its size is a variance or a signal-to-noise ratio. */
#pragma once

#include "base/params.h"
#include "base/random.h"
#include "base/sharding.h"

extern const ksv_param ksv_distribution_param, ksv_snr_param, ksv_impulse_rate_param,
    ksv_noise_alpha_param;

/* A problem lists these, and a `noise_variance` with its own default. */
#define KSV_NOISE_PARAMS                                                                           \
    &ksv_distribution_param, &ksv_snr_param, &ksv_impulse_rate_param, &ksv_noise_alpha_param

/* Refuses two sizes for the noise. The settings may be those of any problem. */
void ksv_check_noise(ksv_scope *scope, const ksv_settings *settings);
/* Value i takes its noise from stream i. The signal's power is the mean square of these values, so
 * the parts of a complex signal go in one call. */
void ksv_add_noise(const ksv_settings *settings, double *signal, size_t count, ksv_seed seed,
                   ksv_purpose purpose);
/* A noisy copy of the targets, by every rank that holds the rows. A row's noise comes from its
 * stream, after the `drawn` numbers that gave its inputs. */
double *ksv_noisy_targets(ksv_scope *scope, const ksv_settings *settings, const ksv_samples *rows,
                          ksv_seed seed, ksv_purpose purpose, size_t drawn);
