#include "study/pilot.h"

#include "base/tuned.h"
#include "selection/tune.h"
#include "trial/stopwatch.h"

enum { FIRST_ROWS = 64, TEST_ROWS = 256 };

#define LONG_ENOUGH 0.004 /* seconds, to time a model that has stopped growing */

typedef struct {
    const ksv_config *config;
    ksv_seed seed;
    double deadline;
    ksv_attempt result;
} attempt;

static void watch(void *context, ksv_scope *scope, double done) {
    attempt *self = context;
    self->result.done = done;
    if (ksv_now() > self->deadline)
        ksv_fail(scope, KSV_STOPPED, "the pilot run is over");
}

static void run_trial(ksv_scope *scope, void *context) {
    attempt *self = context;
    self->result.run = ksv_trial_run(scope, self->config, self->seed, NULL,
                                     &(ksv_observer){.progress = watch, .context = self});
}

ksv_attempt ksv_trial_until(ksv_scope *scope, const ksv_config *config, ksv_seed seed,
                            double deadline) {
    attempt self = {.config = config, .seed = seed, .deadline = deadline};
    self.result.status = ksv_try(scope, run_trial, &self, &self.result.error);
    return self.result;
}

/* A problem whose rows are the first of some data. */
typedef struct {
    ksv_problem problem;
    const ksv_data *data;
} excerpt;

static ksv_data copy_rows(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                          ksv_team *team) {
    (void)seed, (void)team;
    const ksv_data *data = ((const excerpt *)problem)->data;
    return (ksv_data){
        .train = ksv_pick_rows(scope, &data->train, NULL, problem->shape.train),
        .test = ksv_pick_rows(scope, &data->test, NULL, problem->shape.test),
        .is_in_time_order = data->is_in_time_order,
        .schema = data->schema ? ksv_duplicate(scope, data->schema, 1, sizeof *data->schema) : NULL,
        .rows = data->rows};
}

static bool predicts_itself(const ksv_config *config) {
    return ksv_learner_type_of(&config->learner)->answer != NULL;
}

/* No rows if it does not end well, as on too few rows it may not. An automatic length scale is
 * kept, so that only the first timing has the cost of finding it. */
static ksv_timing time_once(ksv_scope *scope, ksv_config *config, ksv_seed seed, double deadline) {
    const ksv_shape *shape = &config->problem->shape;
    size_t steps = ksv_learner_planned_steps(&config->learner, shape->train);
    config->recording =
        (ksv_recording){.planned = steps,
                        .every = steps,
                        .metrics = KSV_BIT(KSV_TRAIN_CPU_SECONDS) | KSV_BIT(KSV_STORED_SAMPLES) |
                                   (shape->test > 0 ? KSV_TEST_TIMINGS : 0)};
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_attempt tried = ksv_trial_until(brief, config, seed, deadline);
    ksv_run run = tried.run;
    ksv_timing timing = {0};
    if (tried.status == KSV_OK && !ksv_has_failed(run.outcome)) {
        timing = (ksv_timing){
            (double)shape->train, *ksv_curve(&run, KSV_STORED_SAMPLES),
            *ksv_curve(&run, KSV_TRAIN_CPU_SECONDS),
            shape->test > 0 ? *ksv_curve(&run, KSV_TEST_CPU_SECONDS) / (double)shape->test : 0};
        if (ksv_has_kernel(&config->learner) && run.facts[KSV_SIGMA_USED] > 0)
            ksv_setting_fill(scope, &config->learner, "sigma",
                             ksv_number_text(scope, run.facts[KSV_SIGMA_USED]));
    }
    ksv_scope_free(brief);
    return timing;
}

static bool has_stopped_growing(const ksv_pilot *self) {
    const ksv_learner_type *type = ksv_learner_type_of(&self->config->learner);
    return ksv_is_stream(type) && self->last.terms == self->earlier.terms &&
           (self->last.terms > 0 || !predicts_itself(self->config));
}

/* As when the stand-in for a tuned tolerance is met at once. */
static bool has_learnt_nothing(const ksv_config *config, ksv_timing timing) {
    return timing.terms == 0 && !config->learner.component->plugin &&
           ksv_learner_type_of(&config->learner)->model == KSV_CENTRES;
}

static bool has_seen_enough(const ksv_pilot *self) {
    return (has_stopped_growing(self) && self->earlier.seconds > LONG_ENOUGH) ||
           (!self->config->learner.component->plugin &&
            self->earlier.terms > ksv_tuned_terms(&self->config->learner));
}

ksv_pilot ksv_pilot_run(ksv_scope *scope, const ksv_config *config, const ksv_data *data,
                        ksv_seed seed, double allowance) {
    const double growth = 2.5; /* of the time, as the rows double */
    const ksv_problem_type type = {.about = *config->problem->settings.component,
                                   .generate = copy_rows};
    excerpt first = {*config->problem, data};
    first.problem.settings.component = &type.about;
    first.problem.shape.test = predicts_itself(config) ? ksv_min(data->test.count, TEST_ROWS) : 0;
    ksv_config plain = {.problem = &first.problem,
                        .learner = ksv_settings_copy(scope, &config->learner)};
    plain.learner =
        ksv_grid_point(scope, &plain.learner, (size_t)(ksv_grid_size(&plain.learner) / 2));
    ksv_pilot self = {0};
    ksv_timing last = {0};
    double deadline = ksv_now() + KSV_PILOT_PATIENCE * allowance;
    ksv_stopwatch clock = ksv_stopwatch_start(ksv_learner_type_of(&config->learner));
    for (size_t rows = FIRST_ROWS; rows <= data->train.count; rows *= 2) {
        first.problem.shape.train = rows;
        ksv_timing next = ksv_learner_suits(scope, &plain.learner, &first.problem.shape)
                              ? time_once(scope, &plain, seed, deadline)
                              : (ksv_timing){0};
        if (next.rows > 0 && last.rows > 0 && !has_learnt_nothing(config, next))
            self = (ksv_pilot){config, last, next};
        last = next;
        double spent = ksv_lap(&clock).processor;
        allowance -= spent;
        /* Two timings are needed, even if the first had a cold start. */
        if (ksv_now() > deadline ||
            (self.config && (growth * spent > allowance || has_seen_enough(&self))))
            break;
    }
    return self;
}

/* The power of the rows by which a quantity has grown, within bounds. */
static double power_of(double earlier, double last, double least, double most) {
    return fmin(fmax(log2(last / earlier), least), most);
}

static double seconds_of(ksv_cost cost, const ksv_shape *shape) {
    cost.rows = shape->train;
    cost.inputs = shape->inputs;
    return ksv_run_seconds(&cost, 1);
}

/* As counted. */
static double row_seconds(const ksv_config *config, double terms) {
    ksv_shape shape = config->problem->shape;
    shape.train = 1;
    return seconds_of(ksv_cost_at_size(&config->learner, shape, terms), &shape);
}

static double grown_terms(const ksv_pilot *self, double rows) {
    return self->last.terms *
           pow(rows / self->last.rows, power_of(self->earlier.terms, self->last.terms, 0, 1));
}

/* A search, or another problem, will not give the pilot's size, so the counts' guess stands. */
static double terms_after(const ksv_pilot *self, const ksv_config *config, double rows) {
    if (config == self->config && ksv_tuned_count(&config->learner) == 0 && self->last.terms > 0)
        return grown_terms(self, rows);
    ksv_shape shape = config->problem->shape;
    shape.train = (size_t)ceil(rows);
    return fmin(ksv_learner_cost(&config->learner, &shape, shape.train).terms,
                ksv_tuned_terms(&config->learner));
}

/* The counts tell how a row's time follows the size, and the pilot's later rows give the scale. */
static double stream_seconds(const ksv_pilot *self, const ksv_config *config, double rows) {
    enum { POINTS = 8 };
    double a_row = fmax(self->last.seconds - self->earlier.seconds, self->last.seconds / 3) /
                   self->earlier.rows,
           terms = self->last.terms > 0 ? (self->earlier.terms + self->last.terms) / 2 : INFINITY,
           counted = 0;
    for (int i = 0; i < POINTS; i++)
        counted += row_seconds(config, terms_after(self, config, rows * (i + 0.5) / POINTS));
    return rows * a_row * counted / POINTS / row_seconds(self->config, terms);
}

/* As counted, with no more steps than the pilot's size suggests. */
static double fit_seconds(const ksv_pilot *self, const ksv_config *config, double rows) {
    ksv_shape shape = config->problem->shape;
    shape.train = (size_t)rows;
    size_t steps = ksv_learner_planned_steps(&config->learner, shape.train);
    steps = (size_t)fmax(1, fmin((double)steps, grown_terms(self, rows)));
    return seconds_of(ksv_learner_cost(&config->learner, &shape, steps), &shape);
}

static double batch_seconds(const ksv_pilot *self, const ksv_config *config, double rows) {
    return self->last.seconds * fit_seconds(self, config, rows) /
           fit_seconds(self, self->config, self->last.rows);
}

/* Nothing is known of a plug-in's work, so its time follows a power of the rows. */
static double plugin_seconds(const ksv_pilot *self, const ksv_config *config, double rows) {
    double ratio = rows / self->last.rows,
           power = has_stopped_growing(self)
                       ? 1
                       : power_of(self->earlier.seconds, self->last.seconds, 1, 3),
           most = fmax(1, ksv_tuned_terms(&config->learner) / self->last.terms);
    return self->last.seconds * ratio * fmin(pow(ratio, power - 1), most);
}

/* Built-in models are scored in batches, which the counts cover. */
static double prediction_seconds(const ksv_pilot *self, const ksv_config *config,
                                 ksv_search_size search) {
    const ksv_shape *shape = &config->problem->shape;
    double rows = (double)shape->train, records = (double)config->cost.records,
           tests = config->recording.metrics & KSV_TEST_METRICS ? records * (double)shape->test : 0,
           power = has_stopped_growing(self) ? 0
                                             : power_of(self->earlier.prediction_seconds,
                                                        self->last.prediction_seconds, 0, 1),
           each = self->last.prediction_seconds * pow(rows / self->last.rows, power);
    if (ksv_is_stream(ksv_learner_type_of(&config->learner)))
        return each * tests / (1 + power);
    const double held_out = 0.25; /* rows, for each that a candidate learns */
    double sample = (double)search.sample_rows;
    return each * (tests + (config->recording.metrics & KSV_BIT(KSV_TRAIN_MSE) ? rows : 0) +
                   held_out * (search.on_all * rows +
                               search.on_sample * sample * pow(sample / rows, power)));
}

double ksv_pilot_seconds(const ksv_pilot *pilot, const ksv_config *config) {
    size_t rows = config->problem->shape.train;
    ksv_search_size search = ksv_search_size_of(&config->learner, rows);
    double (*seconds)(const ksv_pilot *, const ksv_config *, double) =
        config->learner.component->plugin                      ? plugin_seconds
        : ksv_is_stream(ksv_learner_type_of(&config->learner)) ? stream_seconds
                                                               : batch_seconds;
    return (1 + search.on_all) * seconds(pilot, config, (double)rows) +
           search.on_sample * seconds(pilot, config, (double)search.sample_rows) +
           (predicts_itself(config) ? prediction_seconds(pilot, config, search) : 0);
}
