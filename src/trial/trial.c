#include "trial/trial.h"

#include "selection/selector.h"
#include "training/training.h"
#include "trial/keeping.h"
#include "trial/scorer.h"
#include "trial/snapshot.h"
#include "trial/stopwatch.h"

typedef struct {
    ksv_scope *scope;
    const ksv_config *config;
    const ksv_observer *watcher;
    ksv_checkpoint *checkpoint; /* may be NULL */
    ksv_data data, scaled;      /* prepared, and as the scaling left them */
    ksv_fitting fit;
    ksv_learner *learner;
    ksv_scorer *scorer; /* NULL if no test metric is wanted */
    ksv_run run;
    size_t records; /* so far */
    ksv_errors stream_errors;
    ksv_errors recent_errors, excess_errors; /* since the last record */
    void *caches[KSV_METRIC_SLOTS];
    ksv_stopwatch watch;
    ksv_seconds training, tuning;      /* so far; tuning is NaN until it has ended */
    double operations, row_operations; /* of a stream learner: so far, and for its next row */
    double ranks;
    double *predictions;
    ksv_samples timed; /* the whole test set, if its prediction is timed */
} trial;

static bool wants(const trial *self, unsigned metrics) {
    return (self->config->recording.metrics & metrics) != 0;
}

/* The ranks of a team work in step, so each takes as much processor time as this one. */
static void pause_training(trial *self) {
    ksv_seconds lap = ksv_lap(&self->watch);
    self->training.wall += lap.wall;
    self->training.processor += self->ranks * lap.processor;
}

static void resume_training(trial *self) {
    ksv_lap(&self->watch);
}

static void pass_on_progress(void *context, ksv_scope *scope, double done) {
    trial *self = context;
    pause_training(self);
    if (self->checkpoint) {
        self->checkpoint->seconds = self->training;
        self->checkpoint->tune_seconds = self->tuning;
    }
    ksv_report_progress(self->watcher, scope, done);
    if (!self->watch.type->outside_seconds) /* a plug-in's own process has worked meanwhile */
        resume_training(self);
}

/* Calibrating a model that is kept is no part of the learner's time. */
static void pass_on_untimed(void *context, ksv_scope *scope, double done) {
    resume_training(context);
    pass_on_progress(context, scope, done);
}

static void add_stream_errors(void *context, const double *predictions, const ksv_samples *rows) {
    trial *self = context;
    for (size_t i = 0, outputs = ksv_outputs(rows); i < rows->count; i++) {
        ksv_errors own = {0};
        if (outputs == 1 && !(self->data.schema && self->data.schema->targets->is_logged))
            ksv_errors_add(&own, predictions[i], rows->y[i], ksv_weight_of(rows, i));
        else
            ksv_errors_add_sample(&own, NULL, self->fit.pipeline->scaling,
                                  predictions + i * outputs, rows, i);
        ksv_errors_merge(&self->stream_errors, &own);
        ksv_errors_merge(&self->recent_errors, &own);
    }
    if (wants(self, KSV_BIT(KSV_EXCESS_MSE))) {
        ksv_samples clean = *rows;
        clean.y = (double *)self->data.clean_targets + (rows->y - self->data.train.y);
        for (size_t i = 0; i < rows->count; i++)
            ksv_errors_add_sample(&self->excess_errors, NULL, NULL,
                                  predictions + i * ksv_outputs(rows), &clean, i);
    }
    if (wants(self, KSV_BIT(KSV_OPERATIONS))) { /* by the trapezium rule */
        double before = self->row_operations;
        self->row_operations = ksv_row_operations(self->learner);
        self->operations += (double)rows->count * (before + self->row_operations) / 2;
    }
    if (self->fit.held_out)
        ksv_calibrate_stream(&self->fit.pipeline->calibration, predictions, rows,
                             self->learner->steps);
}

static ksv_errors batch_errors(trial *self) {
    ksv_learner *learner = self->learner;
    ksv_shard shard = ksv_team_shard(learner->team, self->data.train.count);
    ksv_samples rows = ksv_slice(&self->data.train, shard.first, shard.count);
    size_t tiles = ksv_ceil_div(shard.total, KSV_TILE), outputs = learner->model.outputs;
    ksv_errors *parts = ksv_alloc(self->scope, tiles, sizeof *parts);
    self->predictions =
        ksv_grow(self->scope, self->predictions, ksv_padded(rows.count) * outputs, sizeof(double));
    if (learner->type->fitted && outputs == 1 && !self->fit.pipeline->predictor.state)
        learner->type->fitted(learner, self->predictions);
    else
        ksv_pipeline_values(self->scope, self->fit.pipeline, &rows, self->predictions);
    for (size_t i = 0; i < rows.count; i += KSV_TILE) {
        ksv_samples tile = ksv_slice(&rows, i, ksv_min(KSV_TILE, rows.count - i));
        parts[(shard.first + i) / KSV_TILE] =
            ksv_errors_in_units(self->fit.pipeline->scaling, learner->model.kernel.loops,
                                self->predictions + i * outputs, &tile);
    }
    ksv_errors_total(learner->team, parts, tiles, 1);
    ksv_errors total = parts[0];
    ksv_release(parts);
    return total;
}

static ksv_seconds time_prediction(trial *self) {
    self->predictions =
        ksv_grow(self->scope, self->predictions,
                 self->data.test.count * self->learner->model.outputs, sizeof(double));
    ksv_lap(&self->watch);
    ksv_pipeline_values(self->scope, self->fit.pipeline, &self->timed, self->predictions);
    return ksv_lap(&self->watch);
}

/* A batch learner has seen every row, so its test targets are those of the last. */
static size_t rows_seen(const trial *self) {
    return ksv_is_stream(self->learner->type) ? self->learner->steps : self->data.train.count;
}

static void record(void *context) {
    trial *self = context;
    pause_training(self);
    const ksv_learner *learner = self->learner;
    ksv_run_state at = {.scope = self->scope,
                        .recording = &self->config->recording,
                        .pipeline = self->fit.pipeline,
                        .learner = learner,
                        .data = &self->data,
                        .scaled = &self->scaled,
                        .rows_seen = rows_seen(self),
                        .train = self->stream_errors,
                        .recent = self->recent_errors,
                        .excess = self->excess_errors,
                        .training = self->training,
                        .stream_operations = self->operations};
    if (self->scorer)
        ksv_scorer_record(self->scorer, at.rows_seen);
    if (!ksv_is_stream(learner->type) &&
        wants(self, KSV_BIT(KSV_TRAIN_MSE) | KSV_BIT(KSV_TRAIN_MAX_ERROR)))
        at.train = batch_errors(self);
    if (wants(self, KSV_TEST_TIMINGS) && learner->team->rank == 0)
        at.predicting = time_prediction(self);
    for (unsigned rest = self->run.metrics; rest; rest &= rest - 1) {
        size_t metric = (size_t)__builtin_ctz(rest);
        at.metric = ksv_metric_at(self->config->added, metric);
        at.cache = &self->caches[metric];
        if (at.metric->measure)
            ksv_run_set(&self->run, metric, self->records, at.metric->measure(&at));
    }
    self->records++;
    self->recent_errors = self->excess_errors = (ksv_errors){0};
    resume_training(self);
}

static void serialise_records(void *context, ksv_archive *archive) {
    trial *self = context;
    KSV_SERIALISE(archive, self->records);
    KSV_SERIALISE(archive, self->stream_errors);
    KSV_SERIALISE(archive, self->recent_errors);
    KSV_SERIALISE(archive, self->excess_errors);
    KSV_SERIALISE(archive, self->operations);
    KSV_SERIALISE(archive, self->row_operations);
    for (size_t metric = 0; metric < KSV_METRIC_SLOTS; metric++)
        if (wants(self, KSV_BIT(metric)))
            ksv_serialise_bytes(archive, ksv_format(archive->scope, "metric_%zu", metric),
                                ksv_curve(&self->run, metric), self->records * sizeof(double));
    ksv_calibration_serialise(&self->fit.pipeline->calibration, archive);
    if (self->scorer)
        ksv_scorer_serialise(self->scorer, archive);
}

/* The first record at which a usual metric is not finite fails the run. Any other metric then only
 * has no value. After the last record, a failed run has NaN and any other keeps its last values. */
static void conclude(trial *self) {
    size_t records = self->records;
    ksv_run *run = &self->run;
    size_t last_step = self->learner->steps;
    run->outcome = self->learner->outcome == KSV_LIVE ? KSV_FINISHED : self->learner->outcome;
    for (size_t metric = 0; metric < KSV_METRICS; metric++)
        for (size_t i = 0; i < records && wants(self, KSV_BIT(metric) & KSV_USUAL_METRICS); i++)
            if (!isfinite(ksv_curve(run, metric)[i])) {
                run->outcome = KSV_DIVERGED;
                last_step = ksv_min(last_step, ksv_record_step(&self->config->recording, i));
                records = i;
            }
    run->facts[KSV_LAST_STEP] = (double)last_step;
    for (size_t i = 0; i < 2 && run->outcome == KSV_INFEASIBLE; i++) {
        size_t row = self->learner->conflict[i];
        run->facts[KSV_CONFLICT_ROW + i] =
            (double)(self->data.rows
                         ? ksv_line_of(self->config->problem->table, self->data.rows[row])
                         : row + 1);
    }
    for (size_t metric = 0; metric < KSV_METRIC_SLOTS; metric++) {
        double *curve = ksv_curve(run, metric);
        for (size_t i = 0; i < run->records && wants(self, KSV_BIT(metric)); i++)
            if (i >= records)
                curve[i] = records && !ksv_has_failed(run->outcome) ? curve[records - 1] : NAN;
            else if (!isfinite(curve[i]))
                curve[i] = NAN;
    }
}

static void score_baseline(trial *self) {
    const ksv_data *data = &self->data;
    if (data->test.count == 0)
        return;
    size_t outputs = self->run.outputs;
    ksv_errors *by_output = outputs ? ksv_alloc(self->scope, outputs, sizeof *by_output) : NULL;
    ksv_errors errors = ksv_errors_of_mean(self->scope, self->fit.pipeline->scaling, &data->train,
                                           ksv_test_set(data, data->train.count), by_output);
    for (size_t k = 0; k < outputs; k++)
        self->run.output_facts[KSV_OUTPUT_BASELINE_MSE * outputs + k] =
            by_output[k].squares / errors.weight;
    self->run.facts[KSV_BASELINE_MSE] = errors.squares / errors.weight;
    if (self->config->problem->shape.is_classification)
        self->run.facts[KSV_BASELINE_ERROR_RATE] = errors.wrong / errors.weight;
}

static void score_outputs(trial *self) {
    const ksv_samples *test = ksv_test_set(&self->data, rows_seen(self));
    size_t outputs = self->run.outputs;
    ksv_errors all = {0}, *by_output = ksv_alloc(self->scope, outputs, sizeof *by_output);
    double *values = ksv_alloc(self->scope, test->count, outputs * sizeof *values);
    ksv_pipeline_values_of_all(self->scope, self->fit.pipeline, test, values);
    for (size_t i = 0; i < test->count; i++)
        ksv_errors_add_sample(&all, by_output, self->fit.pipeline->scaling, values + i * outputs,
                              test, i);
    for (size_t k = 0; k < outputs; k++) {
        self->run.output_facts[KSV_OUTPUT_TEST_MSE * outputs + k] =
            by_output[k].squares / all.weight;
        self->run.output_facts[KSV_OUTPUT_TEST_MAX_ERROR * outputs + k] = by_output[k].largest;
    }
}

/* `scope` owns the run. */
static void tune(trial *self, ksv_scope *scope) {
    resume_training(self);
    ksv_fitting_search(&self->fit);
    if (isnan(self->tuning.wall)) { /* else it was only recalled */
        pause_training(self);
        self->tuning = self->training;
        self->training = (ksv_seconds){0};
    }
    self->run.facts[KSV_TUNE_SECONDS] = self->tuning.wall;
    self->run.facts[KSV_TUNE_CPU_SECONDS] = self->tuning.processor;
    ksv_keep_choices(scope, &self->run, &self->config->learner, &self->fit.settings);
}

/* Only rows without a scaling have changes, so a change's own rows are as the scaling left them. */
static void prepare_tests(trial *self) {
    ksv_data *data = &self->data;
    const double *inputs = data->test.x;
    data->test = ksv_pipeline_prepare_scaled(self->scope, self->fit.pipeline, &self->scaled.test);
    data->changes = NULL;
    data->change_count = 0;
    for (size_t i = 0; i < self->scaled.change_count; i++) {
        const ksv_test_change *given = &self->scaled.changes[i];
        ksv_samples *test = ksv_change_test(self->scope, data, given->step);
        ksv_release(test->y);
        if (given->test.x != inputs)
            *test = ksv_pipeline_prepare(self->scope, self->fit.pipeline, 0, given->test, NULL);
        test->y = given->test.y;
        inputs = given->test.x;
    }
}

static void train(trial *self) {
    ksv_data *data = &self->data;
    resume_training(self);
    ksv_learner *learner = self->learner = ksv_fitting_start(&self->fit);
    pause_training(self);
    data->train = self->fit.train;
    prepare_tests(self);
    self->run.facts[KSV_SIGMA_USED] = learner->model.kernel.sigma;
    score_baseline(self);
    if (wants(self, KSV_BIT(KSV_TEST_SECONDS)))
        self->timed = ksv_whole_rows(self->scope, &data->test);
    if (wants(self, KSV_TEST_METRICS))
        self->scorer = ksv_scorer_new(self->scope, self->fit.pipeline, data, &self->run);
    if (ksv_can_resume(learner->type))
        ksv_checkpoint_loop(self->checkpoint, self->scope, "records", serialise_records, self);

    ksv_observer observer = self->fit.observer;
    observer.predicted = add_stream_errors;
    observer.record = record;
    observer.every = self->config->recording.every;
    if (self->operations == 0 && ksv_is_stream(learner->type) &&
        wants(self, KSV_BIT(KSV_OPERATIONS)))
        self->row_operations = ksv_row_operations(learner);
    resume_training(self);
    size_t planned = self->config->recording.planned; /* whole groups can leave fewer rows */
    ksv_train(learner, &data->train,
              ksv_is_stream(learner->type) ? ksv_min(planned, data->train.count) : planned,
              &observer);
    if (self->scorer)
        ksv_scorer_flush(self->scorer);
    conclude(self);
    if (self->run.outputs > 0 && data->test.count > 0 && !ksv_has_failed(self->run.outcome))
        score_outputs(self);
}

ksv_run ksv_trial_run(ksv_scope *scope, const ksv_config *config, ksv_seed seed, ksv_team *team,
                      const ksv_observer *watcher) {
    trial self = {.scope = ksv_scope_child(scope),
                  .config = config,
                  .watcher = watcher,
                  .watch = ksv_stopwatch_start(ksv_learner_type_of(&config->learner)),
                  .tuning = {NAN, NAN},
                  .ranks = team ? (double)team->size : 1,
                  .checkpoint = watcher ? watcher->checkpoint : NULL,
                  .run =
                      ksv_run_new(scope, ksv_record_count(&config->recording),
                                  ksv_several_outputs(config->problem), config->recording.metrics)};
    if (self.checkpoint) {
        self.training = self.checkpoint->seconds;
        self.tuning = self.checkpoint->tune_seconds;
    }
    ksv_data *data = &self.data;
    *data = ksv_problem_type_of(config->problem)->generate(self.scope, config->problem, seed, team);
    const ksv_shape *shape = &config->problem->shape;
    const ksv_observer untimed = {
        .progress = pass_on_untimed, .context = &self, .checkpoint = self.checkpoint};
    /* A generated series has its last value as the last input. */
    const ksv_series series = {.last = shape->inputs - 1, .slope = 1};
    self.fit = (ksv_fitting){
        .scope = self.scope,
        .brief = self.scope,
        .settings = config->learner,
        .seed = seed,
        .train = data->train,
        .schema = data->schema,
        .structure = data->structure,
        .team = team,
        .observer = {.progress = pass_on_progress, .context = &self, .checkpoint = self.checkpoint},
        .held_out = config->keeps_model && seed.trial == 0 ? &untimed : NULL,
        .order = shape->order,
        .is_in_time_order = data->is_in_time_order,
        .series = shape->is_series && !config->problem->table ? &series : NULL};
    ksv_fitting_scale(&self.fit);
    self.scaled = *data;
    self.scaled.train = self.fit.train;
    if (self.fit.selector->search)
        tune(&self, scope);
    train(&self);

    bool is_kept = seed.trial == 0 && !ksv_has_failed(self.run.outcome);
    data->test = *ksv_test_set(data, rows_seen(&self));
    self.scaled.test = *ksv_test_set(&self.scaled, rows_seen(&self));
    if (config->takes_snapshot && is_kept)
        self.run.snapshot = ksv_snapshot_take(scope, self.fit.pipeline, data, &self.scaled);
    if (config->keeps_model && is_kept)
        ksv_keep_model(scope, &self.run, &self.fit, config->problem->table, data, &self.scaled);
    ksv_scope_free(self.scope);
    return self.run;
}

ksv_cost ksv_trial_cost(const ksv_config *config, size_t steps) {
    const double a_cell = 1e-8, a_record = 3e-7, a_run = 2e-5; /* seconds */
    const double copies = 3; /* of the curves: in the run, the batch and the part */
    const ksv_shape *shape = &config->problem->shape;
    ksv_cost cost = ksv_learner_cost(&config->learner, shape, steps);
    ksv_add_search_cost(&cost, &config->learner, shape);
    cost.rows = shape->train;
    cost.inputs = shape->inputs;
    cost.records = ksv_record_count(&config->recording);
    double records = (double)cost.records, tests = (double)shape->test;
    const double row_vectors = 3; /* beside the targets: the rows' places, and a column in hand */
    double rows = (double)(shape->train + shape->test), inputs = rows * (double)shape->inputs,
           others = rows * ((double)ksv_max(1, shape->outputs) + row_vectors);
    double curves = 1 + __builtin_popcount(config->recording.metrics);
    if (ksv_problem_type_of(config->problem)->has_clean_targets)
        others += (double)shape->train;
    double batch = fmin(records, KSV_SCORER_BATCH);
    cost.serial_seconds += a_cell * (inputs + others) + a_record * records + a_run;
    cost.bytes += KSV_VALUE_BYTES * (others + copies * curves * records +
                                     fmin(cost.terms * batch, KSV_SCORER_WEIGHTS));
    cost.sharded_bytes += KSV_VALUE_BYTES * inputs;
    if (config->recording.metrics & KSV_TEST_METRICS) {
        cost.evaluations += tests * (cost.terms * ceil(records / batch) + records);
        cost.flops += 2 * tests * cost.terms * batch;
        cost.sharded_bytes += KSV_VALUE_BYTES * tests * (double)shape->inputs;
    }
    if (shape->outputs > 1) /* which are predicted afresh at each record */
        cost.evaluations += (tests + (double)shape->train) * cost.terms * records / 2;
    if (config->recording.metrics & KSV_BIT(KSV_TEST_SECONDS))
        cost.evaluations += tests * cost.terms * records;
    for (size_t i = 0; i < KSV_METRIC_SLOTS; i++)
        if (config->recording.metrics & KSV_BIT(i) && ksv_metric_at(config->added, i)->add_cost)
            ksv_metric_at(config->added, i)
                ->add_cost(&cost, ksv_learner_type_of(&config->learner), shape);
    return cost;
}
