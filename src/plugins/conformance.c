#include "plugins/conformance.h"

#include "base/byte_archive.h"
#include "numeric/elementary.h"
#include "plugins/kernel_conformance.h"
#include "training/training.h"
#include "trial/trial.h"

enum { ROWS = 700, TESTS = 50, INPUTS = 3 };

#define SAME_BITS 0.0
#define BLOCK_ROUNDING 1e-11
#define SOLVER_ROUNDING 1e-7

const ksv_shape ksv_conformance_shape = {
    .train = ROWS, .test = TESTS, .inputs = INPUTS, .is_classification = true};

/* A complex learner gets one more input, and an imaginary part for its target. */
static ksv_samples rows_of(ksv_scope *scope, const ksv_settings *settings, ksv_purpose purpose) {
    size_t more = ksv_learner_type_of(settings)->is_complex;
    ksv_samples rows =
        ksv_samples_of(scope, purpose == KSV_FOR_TESTING ? TESTS : ROWS, INPUTS + more, 1 + more);
    ksv_draw_rows(&rows, (ksv_seed){0}, purpose, -1, 1);
    for (size_t i = 0; i < rows.count; i++) {
        const double *x = ksv_row(&rows, i);
        for (size_t k = 0; k < rows.outputs; k++)
            ksv_targets(&rows, i)[k] = ksv_sin(3 * x[3 * k]) + x[1] * x[2] > 0 ? 1 : -1;
    }
    return rows;
}

typedef struct {
    ksv_samples train, test;
    ksv_learner *learner;
    double *values; /* the predictions on the way, and then those for the test rows */
} exercise;

static exercise exercise_on(ksv_scope *scope, const ksv_settings *settings, uint64_t trial,
                            ksv_samples train) {
    exercise self = {.train = train,
                     .test = rows_of(scope, settings, KSV_FOR_TESTING),
                     .values = ksv_alloc(scope, ROWS + TESTS, 2 * sizeof(double))};
    ksv_kernel kernel = ksv_learner_kernel(scope, settings, &self.train, (ksv_seed){0});
    self.learner =
        ksv_learner_new(scope, settings, &kernel, &self.train, (ksv_seed){1, trial}, NULL);
    return self;
}

static size_t value_count(const ksv_settings *settings) {
    return (size_t)(ROWS + TESTS) * (1 + ksv_learner_type_of(settings)->is_complex);
}

static double *values_at(const exercise *self, size_t row) {
    return self->values + row * self->train.outputs;
}

static exercise exercise_new(ksv_scope *scope, const ksv_settings *settings, uint64_t trial) {
    return exercise_on(scope, settings, trial, rows_of(scope, settings, KSV_FOR_TRAINING));
}

/* A batch learner takes all its steps. */
static void learn(exercise *self, size_t count) {
    ksv_learner *learner = self->learner;
    if (ksv_is_stream(learner->type)) {
        ksv_samples block =
            ksv_slice(&self->train, learner->steps, ksv_min(count, ROWS - learner->steps));
        ksv_learner_learn(learner, &block, values_at(self, learner->steps));
        ksv_learner_finalise(learner);
    } else if (learner->steps == 0) {
        ksv_train(learner, &self->train, ksv_learner_planned_steps(&learner->settings, ROWS), NULL);
    }
    if (ksv_is_stream(learner->type) ? learner->outcome != KSV_LIVE
                                     : ksv_has_failed(learner->outcome))
        ksv_fail(learner->scope, KSV_FAILED, "the run is %s at step %zu",
                 ksv_outcome_names[learner->outcome], learner->steps);
}

static exercise finished(exercise self) {
    do
        learn(&self, KSV_TILE);
    while (ksv_is_stream(self.learner->type) && self.learner->steps < ROWS);
    ksv_model_predict(&self.learner->model, &self.test, values_at(&self, ROWS));
    return self;
}

static void require_near(ksv_scope *scope, const double *values, const double *expected,
                         size_t count, double tolerance, const char *advice) {
    for (size_t i = 0; i < count; i++)
        if (!(fabs(values[i] - expected[i]) <= tolerance * (1 + fabs(expected[i]))))
            ksv_fail(scope, KSV_FAILED, "%.17g became %.17g; %s", expected[i], values[i], advice);
}

/* Built-in learners have tests of their own for these. */
static bool is_stepped_plugin(const ksv_settings *settings) {
    return settings->component->plugin && ksv_learner_type_of(settings)->pace == KSV_MANY_STEPS;
}

static void predict_tests(void *context) {
    exercise *self = context;
    ksv_model_predict(&self->learner->model, &self->test, self->values + ROWS);
}

static const char *ignores_records(ksv_scope *scope, const ksv_settings *settings) {
    const double *unwatched = finished(exercise_new(scope, settings, 0)).values;
    exercise self = exercise_new(scope, settings, 0);
    ksv_train(self.learner, &self.train, ksv_learner_planned_steps(settings, ROWS),
              &(ksv_observer){.record = predict_tests, .every = 1, .context = &self});
    require_near(scope, self.values, unwatched, ROWS + TESTS, SAME_BITS,
                 "predict must change nothing");
    return ksv_format(scope, "it takes %zu steps", self.learner->steps);
}

/* Another run comes between, which would disturb a static variable. */
static void resume_steps(ksv_scope *scope, const ksv_settings *settings) {
    exercise unbroken = finished(exercise_new(scope, settings, 0)),
             self = exercise_new(scope, settings, 0);
    size_t planned = ksv_learner_planned_steps(settings, ROWS), half = unbroken.learner->steps / 2;
    ksv_train(self.learner, &self.train, half, NULL);
    ksv_archive archive = ksv_bytes_writer(scope, 0);
    ksv_learner_serialise_work(self.learner, &archive);
    ksv_buffer bytes = ksv_bytes_finish(&archive);
    finished(exercise_new(scope, settings, 1));
    archive = ksv_bytes_reader(scope, scope, bytes.data, bytes.length, 0, "the checkpoint");
    self = exercise_new(scope, settings, 0);
    ksv_learner_serialise_work(self.learner, &archive);
    ksv_train(self.learner, &self.train, planned - half, NULL);
    predict_tests(&self);
    require_near(scope, self.values, unbroken.values, ROWS + TESTS, SAME_BITS,
                 "keep all that the next step needs in the model or in ksv->array");
}

/* The targets are those of the kernel at the origin, so they are consistent. */
static double derivative_residuals(ksv_scope *scope, const ksv_settings *given) {
    ksv_settings settings = ksv_settings_copy(scope, given);
    *ksv_setting(&settings, "kernel") =
        ksv_value_parse(scope, &ksv_smooth_kernel_param, "matern52");
    ksv_samples rows = rows_of(scope, given, KSV_FOR_TRAINING);
    rows.functionals = ksv_alloc(scope, ROWS, sizeof *rows.functionals);
    for (size_t i = 0; i < ROWS; i++)
        rows.functionals[i] = (ksv_functional)(i % (INPUTS + 2)) + KSV_LAPLACIAN;
    ksv_kernel kernel = ksv_learner_kernel(scope, &settings, &rows, (ksv_seed){0});
    ksv_points points = ksv_points_new(scope, &rows, 0, ROWS);
    rows.y = ksv_alloc(scope, ksv_padded(ROWS), sizeof(double));
    ksv_kernel_column(&kernel,
                      &(ksv_samples){.count = 1, .inputs = INPUTS, .x = (double[INPUTS]){0}}, 0,
                      &points, 0, ROWS, rows.y);
    exercise self = finished(exercise_on(scope, &settings, 0, rows));
    ksv_model_predict(&self.learner->model, &rows, self.values);
    double squares = 0;
    for (size_t i = 0; i < ROWS; i++)
        squares += (self.values[i] - rows.y[i]) * (self.values[i] - rows.y[i]);
    double share = sqrt(squares / ksv_target_square(&rows, 0));
    if (!(share < 1))
        ksv_fail(scope, KSV_FAILED,
                 "with derivative rows, its residuals are %.3g times its targets; give our kernel "
                 "the rows themselves, "
                 "and not copies",
                 share);
    return share;
}

static const char *learns(ksv_scope *scope, const ksv_settings *settings) {
    exercise self = finished(exercise_new(scope, settings, 0));
    const ksv_samples train = rows_of(scope, settings, KSV_FOR_TRAINING),
                      test = rows_of(scope, settings, KSV_FOR_TESTING);
    const char *advice = "the rows must be left as they are";
    require_near(scope, self.train.x, train.x, ROWS * INPUTS, SAME_BITS, advice);
    require_near(scope, self.train.y, train.y, ROWS, SAME_BITS, advice);
    require_near(scope, self.test.x, test.x, TESTS * INPUTS, SAME_BITS, advice);
    size_t right = 0;
    for (size_t i = 0; i < TESTS; i++) {
        if (!isfinite(*values_at(&self, ROWS + i)))
            ksv_fail(scope, KSV_FAILED, "it predicts %g", *values_at(&self, ROWS + i));
        right += *values_at(&self, ROWS + i) * *ksv_targets(&test, i) > 0;
    }
    const char *remark = ksv_format(scope, "%zu of %d new rows get the right sign", right, TESTS);
    if (!settings->component->plugin || !ksv_learner_type_of(settings)->takes_functionals)
        return remark;
    return ksv_format(scope, "%s; with derivative rows, the residuals are %.2g of the targets",
                      remark, derivative_residuals(scope, settings));
}

static const char *repeats(ksv_scope *scope, const ksv_settings *settings) {
    const double *first = finished(exercise_new(scope, settings, 0)).values;
    finished(exercise_new(scope, settings, 1));
    require_near(scope, finished(exercise_new(scope, settings, 0)).values, first,
                 value_count(settings), SAME_BITS,
                 "draw from the run's seed, and keep nothing between runs");
    return NULL;
}

static const char *predicts_rows_apart(ksv_scope *scope, const ksv_settings *settings) {
    exercise self = finished(exercise_new(scope, settings, 0));
    for (size_t i = TESTS; i-- > 0;) {
        ksv_samples row = ksv_slice(&self.test, i, 1);
        double value[2];
        ksv_model_predict(&self.learner->model, &row, value);
        require_near(scope, value, values_at(&self, ROWS + i), row.outputs, SOLVER_ROUNDING,
                     "predict must treat each row alone, and change nothing");
    }
    return NULL;
}

static const char *ignores_blocks(ksv_scope *scope, const ksv_settings *settings) {
    if (is_stepped_plugin(settings))
        return ignores_records(scope, settings);
    if (!ksv_is_stream(ksv_learner_type_of(settings)))
        return "it is no stream learner";
    const double *whole = finished(exercise_new(scope, settings, 0)).values;
    const char *advice = "predict must change nothing, and give what learning starts from";
    ksv_random random = ksv_random_stream((ksv_seed){0}, KSV_FOR_SHUFFLING, 0);
    for (size_t largest = 1; largest <= KSV_TILE; largest *= 16) {
        exercise self = exercise_new(scope, settings, 0);
        for (size_t first; (first = self.learner->steps) < ROWS;) {
            ksv_samples row = ksv_slice(&self.train, first, 1);
            double value[2];
            ksv_model_predict(&self.learner->model, &row, value);
            learn(&self, 1 + ksv_random_below(&random, largest));
            require_near(scope, values_at(&self, first), value, row.outputs, SOLVER_ROUNDING,
                         advice);
        }
        ksv_model_predict(&self.learner->model, &self.test, values_at(&self, ROWS));
        require_near(scope, self.values, whole, value_count(settings), BLOCK_ROUNDING, advice);
    }
    return NULL;
}

static const char *survives_saving(ksv_scope *scope, const ksv_settings *settings) {
    if (is_stepped_plugin(settings) && ksv_can_resume(ksv_learner_type_of(settings)))
        resume_steps(scope, settings);
    if (ksv_learner_type_of(settings)->cannot_save)
        return "not tested, since it leaves out the optional get_state and set_state";
    const double *unbroken = finished(exercise_new(scope, settings, 0)).values;
    exercise self = exercise_new(scope, settings, 0);
    learn(&self, KSV_TILE);
    ksv_archive archive = ksv_bytes_writer(scope, 0);
    ksv_learner_serialise(self.learner, &archive);
    ksv_buffer bytes = ksv_bytes_finish(&archive);
    archive = ksv_bytes_reader(scope, scope, bytes.data, bytes.length, 0, "the model");
    self.learner =
        ksv_learner_new(scope, settings, &self.learner->model.kernel,
                        &(ksv_samples){.inputs = self.train.inputs, .outputs = self.train.outputs},
                        self.learner->seed, NULL);
    ksv_learner_serialise(self.learner, &archive);
    require_near(scope, finished(self).values, unbroken, value_count(settings), SAME_BITS,
                 "the saved state must hold all that it needs to go on");
    return NULL;
}

static bool are_same(const ksv_samples *a, const ksv_samples *b) {
    return memcmp(a->x, b->x, a->count * a->inputs * sizeof(double)) == 0 &&
           memcmp(a->y, b->y, a->count * ksv_outputs(a) * sizeof(double)) == 0;
}

static const char *draws_by_seed(ksv_scope *scope, const ksv_problem *problem) {
    ksv_data draws[3];
    for (size_t i = 0; i < KSV_COUNT_OF(draws); i++)
        draws[i] =
            ksv_problem_type_of(problem)->generate(scope, problem, (ksv_seed){1, i % 2}, NULL);
    bool is_same = are_same(&draws[0].train, &draws[2].train) &&
                   are_same(&draws[0].test, &draws[2].test) &&
                   draws[0].change_count == draws[2].change_count;
    for (size_t i = 0; i < draws[0].change_count && is_same; i++)
        is_same = draws[0].changes[i].step == draws[2].changes[i].step &&
                  are_same(&draws[0].changes[i].test, &draws[2].changes[i].test);
    if (!is_same)
        ksv_fail(scope, KSV_FAILED,
                 "the rows differ; draw from the run's seed, and keep nothing between runs");
    return are_same(&draws[0].train, &draws[1].train)
               ? "so does any other, so trials prove nothing new"
               : NULL;
}

/* At the end of a short run of klms on friedman. */
static double value_of_metric(ksv_scope *scope, const ksv_metric_type *metric, uint64_t trial) {
    const ksv_problem_type *type = ksv_problem_type_named(scope, "friedman");
    ksv_problem problem = {
        .settings = ksv_settings_new(
            scope, &type->about, (const char *[]){"samples", "100", "test_samples", "50", NULL})};
    type->prepare(scope, &problem);
    ksv_config config = {
        .problem = &problem,
        .learner = ksv_settings_new(scope, &ksv_learner_type_named(scope, "klms")->about, NULL),
        .recording = {problem.shape.train, problem.shape.train,
                      .metrics = KSV_BIT(KSV_FIRST_ADDED_METRIC)},
        .added = &(ksv_added_metrics){1, {metric}}};
    ksv_run run = ksv_trial_run(scope, &config, (ksv_seed){1, trial}, NULL, NULL);
    return *ksv_curve(&run, KSV_FIRST_ADDED_METRIC);
}

static const char *measures_alike(ksv_scope *scope, const ksv_metric_type *metric) {
    double first = value_of_metric(scope, metric, 0);
    value_of_metric(scope, metric, 1);
    if (ksv_bits_differ(first, value_of_metric(scope, metric, 0)))
        ksv_fail(scope, KSV_FAILED, "the values differ; keep nothing between calls");
    return ksv_format(scope, "it is %.3g for klms on friedman", first);
}

const ksv_conformance_test ksv_conformance_tests[] = {
    {.rule = "learns, and predicts finite values", .of_learner = learns},
    {.rule = "one seed gives identical results again", .of_learner = repeats},
    {.rule = "a prediction depends on its row alone", .of_learner = predicts_rows_apart},
    {.rule = "any split into blocks gives the same model", .of_learner = ignores_blocks},
    {.rule = "a save and a load change nothing", .of_learner = survives_saving},
    {.rule = "one seed gives the same rows again", .of_problem = draws_by_seed},
    {.rule = "is symmetric and positive definite", .of_kernel = ksv_is_positive_definite},
    {.rule = "its derivative agrees with its values", .of_kernel = ksv_has_true_derivative},
    {.rule = "its random features agree with its values", .of_kernel = ksv_has_true_mixing},
    {.rule = "the same predictions give the same value", .of_metric = measures_alike},
    {0}};
