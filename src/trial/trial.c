#include "trial/trial.h"

#include "base/clock.h"
#include "trial/quality.h"
#include "trial/scorer.h"

enum { STEPS_BETWEEN_CHECKPOINTS = 32 };

typedef struct {
    ksv_scope *scope;
    const ksv_recording *recording;
    ksv_data data;
    ksv_learner *learner;
    ksv_scorer *scorer; /* NULL if no test metric is wanted */
    ksv_run run;
    ksv_errors stream_errors;
    double seconds;
    double *predictions;
    size_t checkpoint;
} trial;

static bool wants(const trial *self, unsigned metrics) {
    return (self->recording->metrics & metrics) != 0;
}

static void learn_block(trial *self, size_t count) {
    ksv_learner *learner = self->learner;
    size_t first = learner->steps;
    ksv_samples block = ksv_slice(&self->data.train, first, count);
    double predictions[KSV_TILE];
    ksv_learner_learn(learner, &block, predictions);
    for (size_t i = 0; first + i < learner->steps; i++)
        ksv_errors_add(&self->stream_errors, predictions[i], block.y[i]);
}

static void train_until(trial *self, size_t step) {
    ksv_learner *learner = self->learner;
    double start = ksv_now();
    while (learner->steps < step && learner->outcome == KSV_LIVE) {
        if (learner->steps >= self->checkpoint) {
            self->seconds += ksv_now() - start;
            ksv_team_checkpoint(learner->team, self->scope,
                                (double)learner->steps / (double)self->recording->planned);
            self->checkpoint =
                learner->steps +
                (ksv_is_stream(learner->type) ? KSV_TILE : STEPS_BETWEEN_CHECKPOINTS);
            start = ksv_now();
        }
        if (ksv_is_stream(learner->type))
            learn_block(self, ksv_min(KSV_TILE, step - learner->steps));
        else
            learner->type->step(learner);
    }
    if (!ksv_has_failed(learner->outcome))
        ksv_learner_settle(learner);
    self->seconds += ksv_now() - start;
}

static ksv_errors pool_errors(trial *self) {
    ksv_learner *learner = self->learner;
    ksv_shard shard = ksv_team_shard(learner->team, self->data.train.count);
    ksv_samples rows = ksv_slice(&self->data.train, shard.first, shard.count);
    size_t tiles = ksv_ceil_div(shard.total, KSV_TILE);
    ksv_errors *parts = ksv_alloc(self->scope, tiles, sizeof *parts);
    self->predictions =
        ksv_grow(self->scope, self->predictions, ksv_padded(rows.count), sizeof(double));
    if (learner->type->fitted)
        learner->type->fitted(learner, self->predictions);
    else
        ksv_model_predict(&learner->model, &rows, self->predictions);
    for (size_t i = 0; i < rows.count; i += KSV_TILE)
        parts[(shard.first + i) / KSV_TILE] =
            ksv_errors_of(learner->model.kernel.loops, self->predictions + i, rows.y + i,
                          ksv_min(KSV_TILE, rows.count - i));
    ksv_errors_total(learner->team, parts, tiles, 1);
    ksv_errors total = parts[0];
    ksv_release(parts);
    return total;
}

static double time_prediction(trial *self) {
    self->predictions =
        ksv_grow(self->scope, self->predictions, self->data.test.count, sizeof(double));
    double start = ksv_now();
    ksv_model_predict(&self->learner->model, &self->data.test, self->predictions);
    return ksv_now() - start;
}

/* A pool learner has seen every row, so its test targets are those of the last. */
static size_t rows_seen(const trial *self) {
    return ksv_is_stream(self->learner->type) ? self->learner->steps : self->data.train.count;
}

static void record(trial *self, size_t index) {
    const ksv_learner *learner = self->learner;
    const ksv_model *model = &learner->model;
    ksv_run *run = &self->run;
    if (self->scorer)
        ksv_scorer_record(self->scorer, rows_seen(self));
    if (wants(self, KSV_BIT(KSV_TRAIN_MSE) | KSV_BIT(KSV_TRAIN_MAX_ERROR))) {
        ksv_errors errors = ksv_is_stream(learner->type) ? self->stream_errors : pool_errors(self);
        ksv_curve(run, KSV_TRAIN_MSE)[index] = errors.squares / (double)rows_seen(self);
        ksv_curve(run, KSV_TRAIN_MAX_ERROR)[index] = errors.largest;
    }
    if (wants(self, KSV_BIT(KSV_SUPPORT_VECTORS)))
        ksv_curve(run, KSV_SUPPORT_VECTORS)[index] = (double)ksv_model_support(model);
    ksv_curve(run, KSV_STORED_SAMPLES)[index] =
        model->features ? 0 : (double)(model->count + learner->idle_samples);
    ksv_curve(run, KSV_UPDATES)[index] = (double)learner->updates;
    if (wants(self, KSV_BIT(KSV_RKHS_NORM)))
        ksv_curve(run, KSV_RKHS_NORM)[index] = ksv_learner_norm(learner);
    ksv_curve(run, KSV_TRAIN_SECONDS)[index] = self->seconds;
    if (wants(self, KSV_BIT(KSV_TEST_SECONDS)))
        ksv_curve(run, KSV_TEST_SECONDS)[index] =
            learner->team->rank == 0 ? time_prediction(self) : 0;
}

/* The first record with a number that is not finite fails the run. After the last record, a failed
 * run has NaN and any other keeps its last values. */
static void conclude(trial *self, size_t records) {
    ksv_run *run = &self->run;
    size_t last_step = self->learner->steps;
    run->outcome = self->learner->outcome == KSV_LIVE ? KSV_FINISHED : self->learner->outcome;
    for (size_t metric = 0; metric < KSV_METRICS; metric++)
        for (size_t i = 0; i < records && wants(self, KSV_BIT(metric)); i++)
            if (!isfinite(ksv_curve(run, metric)[i])) {
                run->outcome = KSV_DIVERGED;
                last_step = ksv_min(last_step, ksv_record_step(self->recording, i));
                records = i;
            }
    run->facts[KSV_LAST_STEP] = (double)last_step;
    for (size_t i = 0; i < 2 && run->outcome == KSV_INFEASIBLE; i++) {
        size_t row = self->learner->conflict[i];
        run->facts[KSV_CONFLICT_ROW + i] =
            (double)(self->data.lines ? self->data.lines[row] : row + 1);
    }
    for (size_t metric = 0; metric < KSV_METRICS; metric++) {
        double *curve = ksv_curve(run, metric);
        size_t kept = wants(self, KSV_BIT(metric)) ? records : 0;
        for (size_t i = kept; i < run->records; i++)
            curve[i] = kept && !ksv_has_failed(run->outcome) ? curve[kept - 1] : NAN;
    }
}

static void score_baseline(trial *self, bool is_classification) {
    const ksv_data *data = &self->data;
    if (data->test.count == 0)
        return;
    ksv_samples test = data->test;
    test.y = (double *)ksv_test_targets(data, data->train.count);
    ksv_errors errors = ksv_errors_of_mean(&data->train, &test);
    self->run.facts[KSV_BASELINE_MSE] = errors.squares / (double)data->test.count;
    if (is_classification)
        self->run.facts[KSV_BASELINE_ERROR_RATE] = errors.wrong / (double)data->test.count;
}

static double *put_inputs(const ksv_data *data, const double *x, double *out) {
    memcpy(out, x, data->train.inputs * sizeof *out);
    if (data->encoding)
        ksv_scaling_undo(data->encoding, out);
    return out + data->train.inputs;
}

static ksv_snapshot take_snapshot(ksv_scope *scope, const trial *self) {
    const ksv_data *data = &self->data;
    const ksv_model *model = &self->learner->model;
    size_t tests = data->test.count;
    ksv_snapshot snapshot = {tests, ksv_model_support(model), data->train.inputs};
    double *out = snapshot.values = ksv_alloc(scope, ksv_snapshot_size(&snapshot), sizeof *out);
    for (size_t i = 0; i < tests; i++)
        out = put_inputs(data, ksv_row(&data->test, i), out);
    memcpy(out, ksv_test_targets(data, rows_seen(self)), tests * sizeof *out);
    ksv_model_predict(model, &data->test, out + tests);
    ksv_restore_targets(data->encoding, &model->kernel, &data->test, out);
    ksv_restore_targets(data->encoding, &model->kernel, &data->test, out + tests);
    out += 2 * tests;
    for (size_t j = 0; j < model->count && !model->features; j++)
        if (model->weights[j] != 0)
            out = put_inputs(data, ksv_row(&data->train, model->rows[j]), out);
    return snapshot;
}

ksv_run ksv_trial_run(ksv_scope *scope, const ksv_config *config, ksv_seed seed, ksv_team *team) {
    trial self = {ksv_scope_child(scope), &config->recording,
                  .run = ksv_run_new(scope, ksv_record_count(&config->recording))};
    self.data = ksv_problem_type_of(config->problem)->generate(self.scope, config->problem, seed);

    double start = ksv_now();
    ksv_kernel kernel = ksv_learner_kernel(self.scope, &config->learner, &self.data.train, seed);
    self.data.train = ksv_normalised(self.scope, &kernel, &self.data.train);
    self.data.test = ksv_normalised(self.scope, &kernel, &self.data.test);
    self.learner =
        ksv_learner_new(self.scope, &config->learner, &kernel, &self.data.train, seed, team);
    self.seconds = ksv_now() - start;
    self.run.facts[KSV_SIGMA_USED] = kernel.sigma;
    score_baseline(&self, config->problem->shape.is_classification);
    if (wants(&self, KSV_TEST_METRICS))
        self.scorer = ksv_scorer_new(self.scope, team, &self.data, &self.learner->model, &self.run);

    size_t records = 0;
    do {
        train_until(&self, ksv_record_step(self.recording, records));
        if (!ksv_has_failed(self.learner->outcome))
            record(&self, records++);
    } while (records < self.run.records && self.learner->outcome == KSV_LIVE);
    if (self.scorer)
        ksv_scorer_flush(self.scorer);
    conclude(&self, records);

    if (config->takes_snapshot && seed.trial == 0 && team->rank == 0 &&
        !ksv_has_failed(self.run.outcome))
        self.run.snapshot = take_snapshot(scope, &self);
    ksv_scope_free(self.scope);
    return self.run;
}

ksv_cost ksv_trial_cost(const ksv_config *config) {
    const ksv_shape *shape = &config->problem->shape;
    ksv_cost cost = ksv_learner_type_of(&config->learner)->cost(&config->learner, shape);
    double records = (double)ksv_record_count(&config->recording), tests = (double)shape->test;
    double cells = (double)(shape->train + shape->test) * (double)(shape->inputs + 2);
    double batch = fmin(records, KSV_SCORER_BATCH);
    cost.serial_seconds += 1e-8 * cells + 3e-7 * records + 2e-5;
    cost.bytes += 8 * (cells + 3 * KSV_METRICS * records + fmin(cost.terms * batch, 0x1p22));
    if (config->recording.metrics & KSV_TEST_METRICS) {
        cost.evaluations += tests * (cost.terms * ceil(records / batch) + records);
        cost.flops += 2 * tests * cost.terms * batch;
        cost.sharded_bytes += 8 * tests * (double)shape->inputs;
    }
    if (config->recording.metrics & KSV_BIT(KSV_TEST_SECONDS))
        cost.evaluations += tests * cost.terms * records;
    return cost;
}
