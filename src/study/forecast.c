#include "study/forecast.h"

#include "base/clock.h"

#define ALL_PILOTS 3.0      /* seconds */
#define LONGEST_PILOT 0.5   /* seconds */
#define LARGEST_PILOT 0.5e9 /* bytes */

typedef struct {
    const ksv_study *study;
    const ksv_config *config;
    double deadline, done;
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
    ksv_trial_run(scope, self->config, (ksv_seed){self->study->seed, 1}, &alone);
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

/* A pilot that ends gives the time. One that is cut short gives a lower bound, since steps only
 * get dearer; and where the model's size is a guess, that bound is the better estimate. */
static double fly_pilot(ksv_scope *scope, const ksv_study *study, const ksv_config *config,
                        double modelled, double allowance) {
    double start = ksv_now();
    pilot self = {study, config, start + allowance};
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_status status = ksv_try(brief, fly, &self, &(ksv_error){""});
    ksv_scope_free(brief);
    double elapsed = ksv_now() - start;
    if (status == KSV_OK)
        return elapsed;
    bool knows_its_steps = ksv_is_stream(ksv_learner_type_of(&config->learner)) && self.done > 0;
    return fmax(modelled, knows_its_steps ? elapsed / self.done : elapsed);
}

ksv_forecast *ksv_forecast_study(ksv_scope *scope, const ksv_study *study) {
    size_t count = study->catalog.configs;
    ksv_forecast *forecasts = ksv_alloc(scope, count, sizeof *forecasts);
    double factor = slowness(scope), end = ksv_now() + ALL_PILOTS;
    for (size_t i = 0; i < count; i++) {
        const ksv_config *config = &study->configs[i];
        double allowance = fmin(LONGEST_PILOT, (end - ksv_now()) / (double)ksv_min(count - i, 10));
        forecasts[i].seconds = factor * ksv_run_seconds(config, &ksv_typical_rates, 1);
        if (allowance > 0.01 &&
            ksv_trial_cost(config).bytes + ksv_trial_cost(config).sharded_bytes < LARGEST_PILOT)
            forecasts[i].seconds = fly_pilot(scope, study, config, forecasts[i].seconds, allowance);
    }
    return forecasts;
}

double ksv_forecast_seconds(const ksv_forecast *forecast, const ksv_config *config,
                            size_t team_size) {
    return forecast->seconds * ksv_run_seconds(config, &ksv_typical_rates, team_size) /
           ksv_run_seconds(config, &ksv_typical_rates, 1);
}
