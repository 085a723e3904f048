/* A stream learner takes the rows in order. It learns the first of them, and then predicts each of
 * ten blocks before it learns that block. A frozen model is what a test set meets; errors taken row
 * by row would reward steps that only track the latest rows.
 *
 * A batch learner is trained without every fifth row. On a series it predicts each of the last
 * three fifths from the rows before. If the user names a structure, either kind of learner is
 * cross-validated by that. */
#include "selection/validation.h"

#include "selection/splits.h"
#include "training/errors.h"
#include "training/training.h"

enum { BLOCKS = 10, TURNS_IN_TIME = 3, ENOUGH_ROWS = 1000 };

#define SIZE_ALLOWANCE 2.0
#define SMALL_MODEL 2000.0

/* The share of a stream that is learnt before any is scored. A series has rare events, which only a
 * long stretch shows; elsewhere the late, well-trained models tell more. */
#define UNSCORED_IN_TIME 0.35
#define UNSCORED 0.7

typedef struct {
    ksv_validation *given;
    const ksv_settings *settings;
    ksv_kernel kernel;
    ksv_learner *learner;
    double most_terms, squares, bound;
    size_t stage; /* the block, or the turn */
    bool has_lost;
} attempt;

static void lose_if(attempt *self, ksv_scope *scope, bool condition) {
    self->has_lost = condition;
    if (condition)
        ksv_fail(scope, KSV_STOPPED, "the candidate has lost");
}

static void check_size(attempt *self, ksv_scope *scope) {
    bool is_too_large = (double)ksv_learner_size(self->learner) > self->most_terms;
    self->given->has_outgrown |= is_too_large;
    lose_if(self, scope, is_too_large);
}

static void watch(void *context, ksv_scope *scope, double done) {
    attempt *self = context;
    (void)done;
    ksv_report_progress(&self->given->observer, scope, self->given->done);
    if (!ksv_has_ours(self->settings, "prune") || !ksv_integer(self->settings, "prune"))
        check_size(self, scope);
}

static void train(attempt *self, ksv_scope *scope, const ksv_samples *scaled) {
    const ksv_validation *given = self->given;
    bool is_stream = ksv_is_stream(ksv_learner_type_of(self->settings));
    ksv_samples rows = ksv_normalised(scope, &self->kernel, scaled);
    if (!is_stream || !self->learner)
        self->learner =
            ksv_learner_new(scope, self->settings, &self->kernel, &rows, given->seed, given->team);
    ksv_train(self->learner, &rows, ksv_learner_planned_steps(self->settings, rows.count),
              &(ksv_observer){.progress = watch,
                              .context = self,
                              .deadline = given->observer.deadline,
                              .checkpoint = given->observer.checkpoint});
    ksv_outcome outcome = self->learner->outcome;
    lose_if(self, scope, is_stream ? outcome != KSV_LIVE : ksv_has_failed(outcome));
    check_size(self, scope);
}

/* A class that is predicted beyond ±1 is no error. */
static void score(attempt *self, ksv_scope *scope, const ksv_samples *rows) {
    size_t size = rows->count * ksv_outputs(rows);
    double *values = ksv_alloc(scope, size, sizeof *values);
    ksv_pipeline model = ksv_pipeline_of(self->learner);
    ksv_pipeline_values_of_all(scope, &model, rows, values);
    ksv_pipeline_restore(&model, rows, values);
    for (size_t i = 0; i < size && self->given->shape.is_classification; i++)
        values[i] = values[i] > 1 ? 1 : values[i] < -1 ? -1 : values[i];
    for (size_t i = 0; i < size; i++) {
        size_t output = i % ksv_outputs(rows);
        double error = ksv_scored_value(self->given->scaling, output, values[i]) -
                       ksv_scored_value(self->given->scaling, output, rows->y[i]);
        self->squares += ksv_weight_of(rows, i / ksv_outputs(rows)) * error * error;
    }
    ksv_release(values);
    lose_if(self, scope, !(self->squares <= self->bound));
}

static void validate_stream(attempt *self, ksv_scope *scope) {
    const ksv_samples *rows = &self->given->rows;
    size_t unscored = (size_t)((double)rows->count *
                               (self->given->is_in_time_order ? UNSCORED_IN_TIME : UNSCORED));
    for (; self->stage <= BLOCKS; self->stage++) {
        size_t block = self->stage, scored = rows->count - unscored,
               first = block ? unscored + scored * (block - 1) / BLOCKS : 0;
        ksv_samples part = ksv_slice(rows, first, unscored + scored * block / BLOCKS - first);
        if (part.count > 0 && self->learner) /* a resumed block was scored before its checkpoint */
            score(self, scope, &part);
        if (part.count > 0)
            train(self, scope, &part);
    }
}

/* Few rows are held out in turn, until they have given a steady error. */
static size_t turns(size_t rows) {
    return ksv_min(KSV_FOLDS, ksv_ceil_div(ENOUGH_ROWS, rows));
}

static void validate_batch(attempt *self, ksv_scope *parent) {
    const ksv_samples *rows = &self->given->rows;
    bool is_in_time_order = self->given->is_in_time_order;
    const ksv_structure *structure = self->given->structure;
    size_t stages = structure ? KSV_FOLDS : is_in_time_order ? TURNS_IN_TIME : turns(rows->count);
    for (; self->stage < stages; self->stage++) {
        ksv_scope *scope = ksv_scope_child(parent);
        ksv_split split =
            structure ? ksv_structured_fold(scope, structure, &(ksv_split){.training = rows->count},
                                            self->stage)
                      : ksv_fold_split(scope, rows->count, self->stage, is_in_time_order);
        if (structure && split.test == 0)
            return;
        self->learner = NULL;
        ksv_samples seen = ksv_shard_rows(scope, rows, split.rows, split.training),
                    unseen = ksv_shard_rows(scope, rows, split.rows + split.training, split.test);
        train(self, scope, &seen);
        score(self, scope, &unseen);
        ksv_scope_free(scope);
    }
}

static void serialise(void *context, ksv_archive *archive) {
    attempt *self = context;
    KSV_SERIALISE(archive, self->stage);
    KSV_SERIALISE(archive, self->squares);
}

static void validate(ksv_scope *scope, void *context) {
    attempt *self = context;
    if (ksv_can_resume(ksv_learner_type_of(self->settings)))
        ksv_checkpoint_loop(self->given->observer.checkpoint, scope, "validation", serialise, self);
    bool goes_in_order =
        ksv_is_stream(ksv_learner_type_of(self->settings)) && !self->given->structure;
    (goes_in_order ? validate_stream : validate_batch)(self, scope);
}

static double most_terms(const ksv_validation *given, const ksv_settings *settings) {
    ksv_shape shape = given->shape;
    shape.train = given->rows.count;
    size_t steps = ksv_learner_planned_steps(settings, shape.train);
    if (given->most_terms > 0)
        return given->most_terms;
    return given->caps_size
               ? fmax(SMALL_MODEL, SIZE_ALLOWANCE * ksv_learner_cost(settings, &shape, steps).terms)
               : INFINITY;
}

double ksv_validation_error(ksv_scope *parent, ksv_validation *given, const ksv_settings *candidate,
                            double bound) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_settings settings = ksv_settings_copy(scope, candidate);
    attempt self = {.given = given, .settings = &settings, .bound = bound};
    self.has_lost = !ksv_learner_suits(scope, &settings, &given->shape);
    ksv_error error;
    ksv_status status = KSV_OK;
    if (!self.has_lost) {
        double sigma = ksv_has(&settings, "sigma") ? ksv_number(&settings, "sigma") : NAN;
        self.kernel = ksv_learner_kernel_with_sigma(scope, &settings, given->rows.inputs, sigma);
        self.kernel.sigma = isnan(sigma) ? ksv_usual_sigma(&self.kernel, given->extent) : sigma;
        self.most_terms = most_terms(given, &settings);
        status = ksv_try(scope, validate, &self, &error);
    }
    ksv_scope_free(scope);
    if (status != KSV_OK && !self.has_lost)
        ksv_fail(parent, status, "%s", error.message);
    return self.has_lost ? INFINITY : self.squares;
}

double ksv_validation_runs(size_t rows) {
    const double of_four_fifths = 0.8;
    return of_four_fifths * (double)turns(rows);
}
