#include "study/forecast.h"

#include "base/clock.h"

#define ALL_PILOTS 5.0      /* seconds */
#define LONGEST_PILOT 0.5   /* seconds */
#define LARGEST_PILOT 0.5e9 /* bytes */

typedef struct {
    const ksv_study *study;
    const ksv_config *config;
    double deadline, done, steps;
} pilot;

static void watch(ksv_team *team, ksv_scope *scope, double done) {
    pilot *self = team->context;
    self->done = done;
    if (ksv_now() > self->deadline)
        ksv_fail(scope, KSV_STOPPED, "the pilot run is over");
}

static void fly(ksv_scope *scope, void *context) {
    pilot *self = context;
    ksv_team alone = {.size = 1, .checkpoint = watch, .context = self};
    self->steps = ksv_trial_run(scope, self->config, (ksv_seed){self->study->seed, 1}, &alone)
                      .facts[KSV_LAST_STEP];
}

/* This machine's time over a typical one's, for kernel values. */
static double slowness(ksv_scope *scope) {
    enum { INPUTS = 8, ROUNDS = 2000 };
    ksv_samples rows = ksv_samples_new(scope, KSV_TILE, INPUTS);
    ksv_points points = ksv_points_new(scope, &rows, 0, KSV_TILE);
    ksv_kernel kernel = {KSV_MATERN12, 1, ksv_loops_select(scope)};
    double least = INFINITY;
    for (int attempt = 0; attempt < 10; attempt++) {
        double start = ksv_now();
        for (int i = 0; i < ROUNDS; i++)
            ksv_kernel_column(&kernel, &rows, 0, &points, 0, KSV_TILE, rows.y);
        least = fmin(least, ksv_now() - start);
    }
    return least / (ROUNDS * (double)KSV_TILE) /
           (ksv_typical_rates.evaluation + INPUTS * ksv_typical_rates.input);
}

static void expect_steps(ksv_scope *scope, ksv_config *config, double steps) {
    ksv_settings *settings = &config->learner;
    if (!ksv_has(settings, "max_steps") || ksv_number(settings, "epsilon") == 0)
        return;
    size_t count = ksv_param_count(settings->component);
    settings->values = memcpy(ksv_alloc(scope, count, sizeof(ksv_value)), settings->values,
                              count * sizeof(ksv_value));
    ksv_setting(settings, "max_steps")->number =
        fmin(ksv_number(settings, "max_steps"), fmax(1, floor(steps)));
}

/* A pilot that ends gives the time and the steps. One that is cut short gives a lower bound. */
static ksv_forecast forecast_one(ksv_scope *scope, const ksv_study *study, const ksv_config *config,
                                 double factor, double allowance) {
    double start = ksv_now();
    pilot self = {study, config, start + allowance};
    ksv_cost cost = ksv_trial_cost(config);
    bool flies = allowance > 0.01 && cost.bytes + cost.sharded_bytes < LARGEST_PILOT;
    ksv_scope *brief = ksv_scope_child(scope);
    bool has_ended = flies && ksv_try(brief, fly, &self, &(ksv_error){""}) == KSV_OK;
    ksv_scope_free(brief);
    ksv_forecast forecast = {*config, ksv_now() - start};
    expect_steps(scope, &forecast.expected,
                 has_ended ? self.steps : ksv_guess_centres(&config->problem->shape));
    if (has_ended)
        return forecast;
    if (ksv_is_stream(ksv_learner_type_of(&config->learner)) && self.done > 0)
        forecast.seconds /= self.done;
    forecast.seconds =
        fmax(forecast.seconds, factor * ksv_run_seconds(&forecast.expected, &ksv_typical_rates, 1));
    return forecast;
}

ksv_forecast *ksv_forecast_study(ksv_scope *scope, const ksv_study *study) {
    size_t count = study->catalog.configs;
    ksv_forecast *forecasts = ksv_alloc(scope, count, sizeof *forecasts);
    double factor = slowness(scope), end = ksv_now() + ALL_PILOTS;
    for (size_t i = 0; i < count; i++)
        forecasts[i] =
            forecast_one(scope, study, &study->configs[i], factor,
                         fmin(LONGEST_PILOT, (end - ksv_now()) / (double)ksv_min(count - i, 10)));
    return forecasts;
}

double ksv_forecast_seconds(const ksv_forecast *forecast, size_t team_size) {
    return forecast->seconds * ksv_run_seconds(&forecast->expected, &ksv_typical_rates, team_size) /
           ksv_run_seconds(&forecast->expected, &ksv_typical_rates, 1);
}
