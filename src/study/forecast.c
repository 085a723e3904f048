#include "study/forecast.h"

#include "base/tuned.h"
#include "selection/selector.h"
#include "study/pilot.h"
#include "trial/stopwatch.h"

#define ALL_PILOTS 5.0      /* seconds */
#define FIRST_PROBLEM 3.0   /* of those seconds, to time the learners on the first problem */
#define ALL_PROBLEMS 4.0    /* and on all */
#define LONGEST_PILOT 0.5   /* seconds */
#define SHORTEST_PILOT 0.01 /* seconds */
#define TELLING_SHARE 0.1   /* of a stream, from which to judge the rest */
#define LARGEST_PILOT 0.5e9 /* bytes */

static double processor_seconds(void) {
    return ksv_seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

/* This machine's time over a typical one's, for kernel values. */
static double slowness(ksv_scope *scope) {
    enum { INPUTS = 8, ROUNDS = 2000 };
    ksv_samples rows = ksv_samples_new(scope, KSV_TILE, INPUTS);
    ksv_points points = ksv_points_new(scope, &rows, 0, KSV_TILE);
    ksv_kernel kernel = {.kind = KSV_MATERN12, .sigma = 1, .loops = ksv_loops_select(scope)};
    double least = INFINITY;
    for (int attempt = 0; attempt < 10; attempt++) {
        double start = processor_seconds();
        for (int i = 0; i < ROUNDS; i++)
            ksv_kernel_column(&kernel, &rows, 0, &points, 0, KSV_TILE, rows.y);
        least = fmin(least, processor_seconds() - start);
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

typedef struct {
    const ksv_study *study;
    ksv_seed seed;
    double slowness;
    size_t learners;    /* configurations of each problem */
    double *allowances; /* seconds, for each learner; 0 if it is not to be timed */
    ksv_pilot *pilots;  /* the latest of each learner */
    /* Of the problem in hand: */
    const ksv_problem *problem;
    ksv_data data;
    double data_seconds;
} forecaster;

/* A costly learner needs longer to reach its size, and matters more. */
static void share_out_time(forecaster *self) {
    double total = 0;
    for (size_t i = 0; i < self->learners; i++) {
        const ksv_config *config = &self->study->configs[i];
        if (ksv_is_stream(ksv_learner_type_of(&config->learner)) ||
            config->learner.component->plugin || ksv_tuned_count(&config->learner) > 0)
            total += self->allowances[i] = cbrt(ksv_run_seconds(&config->cost, 1));
    }
    for (size_t i = 0; i < self->learners && total > 0; i++)
        self->allowances[i] = fmin(FIRST_PROBLEM * self->allowances[i] / total, 2 * LONGEST_PILOT);
}

static void make_data(ksv_scope *scope, void *context) {
    forecaster *self = context;
    /* A table with texts is encoded only for its first run. */
    for (int turns = self->problem->table && self->problem->table->texts ? 2 : 1; turns > 0;
         turns--) {
        double start = processor_seconds();
        self->data =
            ksv_problem_type_of(self->problem)->generate(scope, self->problem, self->seed, NULL);
        self->data_seconds = processor_seconds() - start;
    }
}

static void time_learners(ksv_scope *parent, forecaster *self, const ksv_config *configs,
                          double end) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_error error;
    self->problem = configs->problem;
    self->data_seconds = 0;
    self->data = (ksv_data){0};
    for (size_t i = 0; i < self->learners && ksv_now() < end; i++) {
        if (self->allowances[i] == 0)
            continue;
        if (!self->data.train.count && (ksv_rows_bytes(&self->problem->shape) > LARGEST_PILOT ||
                                        ksv_try(scope, make_data, self, &error) != KSV_OK))
            break;
        ksv_pilot pilot =
            ksv_pilot_run(scope, &configs[i], &self->data, self->seed, self->allowances[i]);
        self->pilots[i] = pilot.config ? pilot : self->pilots[i];
    }
    ksv_scope_free(scope);
}

/* The counts for a run's data and scores. */
static double seconds_beside_learner(const ksv_config *config) {
    const ksv_shape *shape = &config->problem->shape;
    ksv_cost learner = ksv_learner_cost(&config->learner, shape, config->recording.planned);
    ksv_add_search_cost(&learner, &config->learner, shape);
    learner.rows = shape->train;
    learner.inputs = shape->inputs;
    return ksv_run_seconds(&config->cost, 1) - ksv_run_seconds(&learner, 1);
}

static ksv_forecast extrapolate(const forecaster *self, const ksv_config *config,
                                const ksv_pilot *pilot) {
    ksv_cost expected = expected_cost(config, ksv_guess_centres(&config->problem->shape));
    double counted = self->slowness * (pilot->config ? seconds_beside_learner(config)
                                                     : ksv_run_seconds(&expected, 1));
    return (ksv_forecast){expected, fmax(counted, self->data_seconds) +
                                        (pilot->config ? ksv_pilot_seconds(pilot, config) : 0)};
}

/* Its later rows take no less time than its earlier ones. */
static bool goes_steadily(const ksv_config *config) {
    return ksv_is_stream(ksv_learner_type_of(&config->learner)) &&
           ksv_tuned_count(&config->learner) == 0;
}

/* A run that ends gives the time and the steps. One that is cut short gives a lower bound. */
static void try_whole_run(ksv_scope *scope, const forecaster *self, const ksv_config *config,
                          double allowance, ksv_forecast *forecast) {
    if (allowance < SHORTEST_PILOT ||
        config->cost.bytes + config->cost.sharded_bytes > LARGEST_PILOT)
        return;
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_stopwatch watch = ksv_stopwatch_start(ksv_learner_type_of(&config->learner));
    ksv_attempt tried = ksv_trial_until(brief, config, self->seed, ksv_now() + allowance);
    double seconds = ksv_lap(&watch).processor;
    if (tried.status == KSV_FAILED && config->learner.component->plugin) /* so would every job */
        ksv_fail(scope, tried.status, "%s", tried.error.message);
    if (tried.status == KSV_OK)
        *forecast = (ksv_forecast){expected_cost(config, tried.run.facts[KSV_LAST_STEP]), seconds};
    else if (goes_steadily(config) && tried.done > TELLING_SHARE)
        seconds /= tried.done;
    forecast->seconds = fmax(forecast->seconds, seconds);
    ksv_scope_free(brief);
}

ksv_forecast *ksv_forecast_study(ksv_scope *scope, const ksv_study *study) {
    size_t count = study->catalog.configs;
    const ksv_config *configs = study->configs;
    forecaster self = {
        .study = study, .seed = {study->seed, 1}, .slowness = slowness(scope), .learners = 1};
    while (self.learners < count && configs[self.learners].problem == configs->problem)
        self.learners++;
    self.allowances = ksv_alloc(scope, self.learners, sizeof *self.allowances);
    self.pilots = ksv_alloc(scope, self.learners, sizeof *self.pilots);
    share_out_time(&self);
    ksv_forecast *forecasts = ksv_alloc(scope, count, sizeof *forecasts);
    double start = ksv_now();
    for (size_t i = 0; i < count; i++) {
        if (i % self.learners == 0)
            time_learners(scope, &self, &configs[i],
                          start + (i == 0 ? KSV_PILOT_PATIENCE * FIRST_PROBLEM : ALL_PROBLEMS));
        forecasts[i] = extrapolate(&self, &configs[i], &self.pilots[i % self.learners]);
    }
    for (size_t i = 0; i < count; i++) {
        double allowance =
            fmin(LONGEST_PILOT, (start + ALL_PILOTS - ksv_now()) / (double)ksv_min(count - i, 10));
        if (!self.pilots[i % self.learners].config ||
            forecasts[i].seconds * (goes_steadily(&configs[i]) ? TELLING_SHARE : 1) < allowance)
            try_whole_run(scope, &self, &configs[i], allowance, &forecasts[i]);
    }
    return forecasts;
}

double ksv_forecast_seconds(const ksv_forecast *forecast, size_t team_size) {
    return forecast->seconds * ksv_run_seconds(&forecast->expected, team_size) /
           ksv_run_seconds(&forecast->expected, 1);
}
