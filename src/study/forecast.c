#include "study/forecast.h"

#include "base/clock.h"

#define ALL_PILOTS 5.0      /* seconds */
#define LONGEST_PILOT 0.5   /* seconds */
#define SHORTEST_PILOT 0.01 /* seconds */
#define LARGEST_PILOT 0.5e9 /* bytes */

typedef struct {
    const ksv_study *study;
    const ksv_config *config;
    double deadline, done, steps;
} pilot;

static void watch(void *context, ksv_scope *scope, double done) {
    pilot *self = context;
    self->done = done;
    if (ksv_now() > self->deadline)
        ksv_fail(scope, KSV_STOPPED, "the pilot run is over");
}

static void run_pilot(ksv_scope *scope, void *context) {
    pilot *self = context;
    self->steps = ksv_trial_run(scope, self->config, (ksv_seed){self->study->seed, 1}, NULL,
                                &(ksv_observer){.progress = watch, .context = self})
                      .facts[KSV_LAST_STEP];
}

/* This machine's time over a typical one's, for kernel values. */
static double slowness(ksv_scope *scope) {
    enum { INPUTS = 8, ROUNDS = 2000 };
    ksv_samples rows = ksv_samples_new(scope, KSV_TILE, INPUTS);
    ksv_points points = ksv_points_new(scope, &rows, 0, KSV_TILE);
    ksv_kernel kernel = {.kind = KSV_MATERN12, .sigma = 1, .loops = ksv_loops_select(scope)};
    double least = INFINITY;
    for (int attempt = 0; attempt < 10; attempt++) {
        double start = ksv_now();
        for (int i = 0; i < ROUNDS; i++)
            ksv_kernel_column(&kernel, &rows, 0, &points, 0, KSV_TILE, rows.y);
        least = fmin(least, ksv_now() - start);
    }
    return least / (ROUNDS * (double)KSV_TILE) / ksv_evaluation_seconds(INPUTS);
}

/* `steps` is where a tolerance would end the run, if it has one. */
static ksv_cost expected_cost(const ksv_config *config, double steps) {
    const ksv_settings *settings = &config->learner;
    if (ksv_learner_type_of(settings)->pace != KSV_MANY_STEPS ||
        !(ksv_number(settings, "epsilon") > 0))
        return config->cost;
    return ksv_trial_cost(config, ksv_min(config->recording.planned, (size_t)fmax(1, steps)));
}

/* A pilot that ends gives the time and the steps. One that is cut short gives a lower bound. */
static ksv_forecast forecast_one(ksv_scope *scope, const ksv_study *study, const ksv_config *config,
                                 double factor, double allowance) {
    double start = ksv_now();
    pilot self = {.study = study, .config = config, .deadline = start + allowance};
    bool is_affordable = allowance > SHORTEST_PILOT &&
                         config->cost.bytes + config->cost.sharded_bytes < LARGEST_PILOT;
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_error error;
    ksv_status status = is_affordable ? ksv_try(brief, run_pilot, &self, &error) : KSV_STOPPED;
    bool has_ended = status == KSV_OK;
    ksv_scope_free(brief);
    if (status == KSV_FAILED && config->learner.component->plugin) /* so would every job */
        ksv_fail(scope, status, "%s", error.message);
    ksv_forecast forecast = {
        expected_cost(config, has_ended ? self.steps : ksv_guess_centres(&config->problem->shape)),
        ksv_now() - start};
    if (has_ended)
        return forecast;
    if (ksv_is_stream(ksv_learner_type_of(&config->learner)) && self.done > 0)
        forecast.seconds /= self.done;
    forecast.seconds = fmax(forecast.seconds, factor * ksv_run_seconds(&forecast.expected, 1));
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
    return forecast->seconds * ksv_run_seconds(&forecast->expected, team_size) /
           ksv_run_seconds(&forecast->expected, 1);
}
