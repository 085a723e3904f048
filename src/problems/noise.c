#include "problems/noise.h"

#include "numeric/elementary.h"
#include "prepare/noise.h"

const ksv_param ksv_distribution_param = {
    .name = "noise",
    .type = KSV_CHOICE,
    .fallback = "gaussian",
    .help = "the noise's distribution; impulsive is normal, but some draws are 10 times as large",
    .unset = "gaussian",
    KSV_CHOICES("gaussian", "impulsive", "laplace", "uniform", "alpha_stable")};
const ksv_param ksv_snr_param = {
    .name = "snr_db",
    .type = KSV_REAL,
    KSV_NONE_BY_DEFAULT,
    .help = "in place of noise_variance: the signal's mean square over that variance, in decibels",
    .min = -300,
    .max = 300};
const ksv_param ksv_impulse_rate_param = {.name = "impulse_rate",
                                          .type = KSV_REAL,
                                          .fallback = "0.05",
                                          .help = "the share of large draws in impulsive noise",
                                          .max = 1};
const ksv_param ksv_noise_alpha_param = {
    .name = "noise_alpha",
    .type = KSV_REAL,
    .fallback = "1.5",
    .help = "the exponent of alpha_stable noise: 1 is Cauchy, and 2 is normal with noise_variance",
    .min = 0.2,
    .max = 2};

void ksv_check_noise(ksv_scope *scope, const ksv_settings *settings) {
    if (!ksv_has_ours(settings, "snr_db") || !ksv_setting(settings, "snr_db")->is_set)
        return;
    const ksv_component *about = settings->component;
    size_t variance = ksv_param_index(about, "noise_variance");
    if (!ksv_equal(settings->values[variance].text, ksv_value_default(scope, about, variance).text))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "snr_db and noise_variance both set the size of the noise; give only one");
}

static ksv_noise noise_of(const ksv_settings *settings, const double *signal, size_t count) {
    double variance = ksv_number(settings, "noise_variance"), snr = ksv_number(settings, "snr_db");
    if (!isnan(snr)) {
        double energy = 0;
        for (size_t i = 0; i < count; i++)
            energy += signal[i] * signal[i];
        variance = energy / (double)count * ksv_exp(-snr / 10 * ksv_log(10));
    }
    return (ksv_noise){(ksv_noise_kind)ksv_integer(settings, "noise"), sqrt(variance),
                       ksv_number(settings, "impulse_rate"), ksv_number(settings, "noise_alpha")};
}

void ksv_add_noise(const ksv_settings *settings, double *signal, size_t count, ksv_seed seed,
                   ksv_purpose purpose) {
    ksv_noise noise = noise_of(settings, signal, count);
    for (size_t i = 0; i < count; i++) {
        ksv_random random = ksv_random_stream(seed, purpose, i);
        signal[i] += ksv_noise_draw(noise, &random);
    }
}

double *ksv_noisy_targets(ksv_scope *scope, const ksv_settings *settings, const ksv_samples *rows,
                          ksv_seed seed, ksv_purpose purpose, size_t drawn) {
    size_t outputs = ksv_outputs(rows);
    ksv_noise noise = noise_of(settings, rows->y, rows->count * outputs);
    double *noisy = ksv_alloc(scope, rows->count, outputs * sizeof *noisy);
    ksv_shard held = ksv_held_shard(rows);
    for (size_t i = held.first; i < held.first + held.count; i++) {
        ksv_random random = ksv_random_stream(seed, purpose, i);
        /* A stream can start at any whole block. */
        for (random.drawn = drawn - drawn % KSV_COUNT_OF(random.block); random.drawn < drawn;)
            ksv_uniform(&random);
        for (size_t k = i * outputs; k < (i + 1) * outputs; k++)
            noisy[k] = rows->y[k] + ksv_noise_draw(noise, &random);
    }
    ksv_share_values(rows, noisy, outputs);
    return noisy;
}
