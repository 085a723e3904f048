/* The public calls that take a stream learner through further rows. */
#include "estimator/stream.h"
#include "pipeline/answers.h"
#include "training/training.h"

typedef struct {
    ksv_estimator *estimator; /* first, for ksv_call_back */
    ksv_stream_rows given;
    double *predictions;
    const ksv_answers *wanted;  /* beside them; may be NULL */
    size_t done_rows, all_rows; /* of the call, if this is one row of it */
    /* The work so far: */
    double *values;                /* for each of the encoded rows */
    size_t answered;               /* of the encoded rows */
    size_t stretch_start, stretch; /* the rows that are being learnt */
    bool has_refused_row;          /* the next one, which was predicted but not taken in */
    bool is_under_way; /* a failure would leave the learner in the middle of an update */
} update;

/* Whether a gap in its series is filled with its own prediction. */
static bool rides_through_gaps(const ksv_estimator *estimator) {
    const ksv_settings *table = &estimator->setup.table;
    return ksv_is_series(estimator->pipeline->schema) && estimator->description.adapts &&
           table->component && !ksv_setting(table, "missing")->is_set;
}

static void take_predictions(void *context, const double *predictions, const ksv_samples *rows) {
    update *self = context;
    size_t outputs = ksv_outputs(rows);
    memcpy(self->values + self->answered * outputs, predictions,
           rows->count * outputs * sizeof *predictions);
    self->answered += rows->count;
    ksv_pipeline *pipeline = self->estimator->pipeline;
    ksv_calibrate_stream(&pipeline->calibration, predictions, rows,
                         ksv_learner_of(pipeline)->steps);
}

static void report_progress(void *context, ksv_scope *scope, double done) {
    const update *self = context;
    ksv_call_back(context, scope,
                  self->all_rows ? (double)self->done_rows / (double)self->all_rows
                                 : ((double)self->stretch_start + done * (double)self->stretch) /
                                       (double)self->given.rows.samples.count);
}

/* Learns, or only predicts, the next rows that are alike in having a target or not. */
static void take_stretch(ksv_scope *scope, void *context) {
    update *self = context;
    ksv_learner *learner = ksv_learner_of(self->estimator->pipeline);
    const ksv_samples *all = &self->given.rows.samples;
    size_t first = self->answered, end = first;
    while (end < all->count && isnan(*ksv_targets(all, end)) == isnan(*ksv_targets(all, first)))
        end++;
    ksv_samples rows = ksv_slice(all, first, end - first);
    if (isnan(rows.y[0]) || ksv_is_waiting(self->estimator->online)) {
        ksv_pipeline_values(scope, self->estimator->pipeline, &rows,
                            self->values + first * ksv_outputs(all));
        self->answered = end;
        return;
    }
    if (learner->outcome == KSV_LIVE) {
        self->is_under_way = true;
        self->stretch_start = first;
        self->stretch = rows.count;
        ksv_train(learner, &rows, rows.count,
                  &(ksv_observer){
                      .progress = report_progress, .predicted = take_predictions, .context = self});
        self->is_under_way = false;
        self->has_refused_row = learner->outcome != KSV_LIVE;
        self->answered -= self->has_refused_row;
    }
    if (learner->outcome != KSV_LIVE && self->given.table && self->given.table->lines) {
        ksv_table table = ksv_checked_table(scope, self->given.table);
        ksv_scope_place(scope, ksv_row_place(scope, &table, self->given.rows.rows[self->answered]));
    }
    ksv_require_all_learnt(scope, learner, NULL);
}

/* Leaves the learner able to go on from the last row that it took in, if it can. */
static void recover(const update *self, ksv_status status) {
    ksv_learner *learner = ksv_learner_of(self->estimator->pipeline);
    if (self->is_under_way && status != KSV_STOPPED) { /* memory ran out */
        learner->outcome = KSV_DIVERGED;
        return;
    }
    if (learner->outcome == KSV_INFEASIBLE)
        ksv_learner_pass_over(learner);
    if (learner->outcome == KSV_LIVE)
        ksv_learner_finalise(learner);
}

/* The given rows that come before this one of the encoded rows. */
static size_t rows_before(const update *self, size_t index) {
    return index == self->given.rows.samples.count ? ksv_given_count(&self->given)
           : self->given.rows.rows                 ? self->given.rows.rows[index]
                                                   : index;
}

/* A matrix need not go on from where the series stood, so it leaves no history. */
static void move_history(const update *self) {
    const ksv_schema *schema = self->estimator->pipeline->schema;
    size_t passed = rows_before(self, self->answered) * ksv_channels(schema);
    for (size_t i = 0, size = ksv_history_size(schema); i < size; i++)
        self->estimator->history[i] = self->given.series ? self->given.series[passed + i] : NAN;
}

/* The first so many of the encoded rows. */
static ksv_encoded first_rows(const update *self, size_t count) {
    return (ksv_encoded){.samples = ksv_slice(&self->given.rows.samples, 0, count),
                         .rows = self->given.rows.rows};
}

static void hand_over_answers(const update *self) {
    size_t count = self->answered + self->has_refused_row, given = rows_before(self, count);
    ksv_encoded answered = first_rows(self, count);
    const ksv_schema *schema = self->estimator->pipeline->schema;
    ksv_pipeline_restore(self->estimator->pipeline, &answered.samples, self->values);
    if (self->given.table || schema->classes > 2)
        ksv_choose_labels(schema, self->values, count);
    ksv_spread_answers(&answered, self->values, given, ksv_answer_width(schema));
    memcpy(self->predictions, self->values, given * ksv_answer_width(schema) * sizeof(double));
}

/* The rows are encoded. */
static void learn_rows(ksv_scope *scope, update *self) {
    ksv_estimator *estimator = self->estimator;
    ksv_scaling *scaling = estimator->pipeline->scaling;
    bool follows_means = ksv_learner_of(estimator->pipeline)->type->scales_itself &&
                         scaling->schema->missing == KSV_MISSING_MEAN;
    for (size_t i = 0, seen = ksv_learner_of(estimator->pipeline)->steps;
         i < self->given.rows.samples.count; i++) {
        ksv_samples row = ksv_slice(&self->given.rows.samples, i, 1);
        if (follows_means)
            ksv_follow_row(scope, scaling, &row, isnan(*row.y) ? 0 : ++seen);
        else if (!isnan(*row.y))
            ksv_widen_ranges(scope, scaling, &row);
    }
    self->given.rows.samples =
        ksv_pipeline_prepare(scope, estimator->pipeline, 0, self->given.rows.samples, NULL);
    if (self->given.matrix || estimator->request.inputs > 0 || self->given.rows.samples.weights)
        ksv_check_learner(scope, estimator, estimator->pipeline->schema, &self->given.rows.samples);
    ksv_require_model(scope, ksv_learner_of(estimator->pipeline), NULL);
    self->values = ksv_alloc(scope, ksv_given_count(&self->given),
                             estimator->pipeline->schema->outputs * sizeof(double));
    ksv_error error;
    ksv_status status = KSV_OK;
    while (status == KSV_OK && self->answered < self->given.rows.samples.count)
        status = ksv_try(scope, take_stretch, self, &error);
    if (status != KSV_OK)
        recover(self, status);
    move_history(self);
    ksv_encoded answered = first_rows(self, self->answered);
    if (self->given.table)
        ksv_score_stream(estimator->scores, rows_before(self, self->answered), &answered,
                         self->values, self->given.series, &estimator->description);
    if (self->predictions)
        hand_over_answers(self);
    ksv_estimator_describe(estimator);
    ksv_scope_place(scope, NULL);
    if (status != KSV_OK)
        ksv_fail(scope, status, "%s", error.message);
}

/* A row with too short a past gets the last value. A gap is then filled with its answer. */
static void ride(const update *self) {
    const ksv_schema *schema = self->estimator->pipeline->schema;
    size_t channels = ksv_channels(schema), last = schema->inputs[schema->count - 1].offset;
    double *answer = self->predictions,
           *own = &self->estimator->history[(ksv_span_of(schema) - 1) * channels];
    if (isnan(*answer))
        *answer = ksv_answer_of(schema, self->given.series[last * channels]);
    if (isnan(*own))
        *own = ksv_encoded_answer(schema, *answer);
}

/* For one encoded row, which is this one of the call. */
static void answer_first(ksv_scope *scope, const update *self, const ksv_answers *all, size_t row) {
    const ksv_description *about = &self->estimator->description;
    size_t width = about->outputs;
    ksv_answers wanted = {
        .values = ksv_alloc(scope, self->estimator->pipeline->schema->outputs, sizeof(double)),
        .level = all->level,
        .lows = all->lows ? all->lows + row * width : NULL,
        .highs = all->highs ? all->highs + row * width : NULL,
        .probabilities = all->probabilities ? all->probabilities + row * about->classes : NULL};
    const ksv_samples *rows = &self->given.rows.samples;
    /* A stored stream may have no errors yet. Its first intervals are then NaN, as a new one's. */
    ksv_calibrate_stream(&self->estimator->pipeline->calibration, NULL, &(ksv_samples){0}, 0);
    ksv_pipeline_answer(scope, self->estimator->pipeline,
                        ksv_pick_rows(scope, rows, NULL, rows->count), &wanted);
    if (rows->count == 0 && wanted.lows) {
        ksv_fill_nan(wanted.lows, width);
        ksv_fill_nan(wanted.highs, width);
    }
    if (rows->count == 0 && wanted.probabilities)
        ksv_fill_nan(wanted.probabilities, about->classes);
}

/* Where each answer or row may change what follows. */
static void learn_one_row(ksv_scope *scope, const update *whole, size_t row) {
    ksv_estimator *estimator = whole->estimator;
    size_t width = estimator->description.outputs;
    update self = {.estimator = estimator,
                   .predictions = whole->predictions ? whole->predictions + row * width
                                                     : ksv_alloc(scope, width, sizeof(double)),
                   .done_rows = row,
                   .all_rows = ksv_given_count(&whole->given)};
    ksv_table table;
    ksv_dataset matrix;
    if (whole->given.table) {
        table = ksv_table_slice(whole->given.table, row, 1);
        self.given.table = &table;
    } else {
        matrix = (ksv_dataset){.count = 1,
                               .x = whole->given.matrix->x + row * estimator->description.inputs,
                               .y = whole->given.matrix->y + row * width,
                               .sample_weight = whole->given.matrix->sample_weight
                                                    ? whole->given.matrix->sample_weight + row
                                                    : NULL};
        self.given.matrix = &matrix;
    }
    ksv_encode_stream(scope, &self.given, estimator, estimator->pipeline->schema);
    if (whole->wanted)
        answer_first(scope, &self, whole->wanted, row);
    bool is_kept = estimator->online && self.given.rows.samples.count > 0 &&
                   !isnan(self.given.rows.samples.y[0]);
    ksv_samples raw = ksv_pick_rows(scope, &self.given.rows.samples, &(size_t){0}, is_kept);
    learn_rows(scope, &self);
    if (self.given.series && rides_through_gaps(estimator))
        ride(&self);
    if (!is_kept)
        return;
    ksv_online_update(scope, estimator->online, &raw, &estimator->description.choice);
    ksv_estimator_describe(estimator);
}

static void learn(ksv_scope *scope, void *context) {
    update *self = context;
    ksv_estimator *estimator = self->estimator;
    ksv_require_stream(scope, estimator);
    if (!self->given.table && !self->given.matrix)
        ksv_fail(scope, KSV_BAD_INPUT, "there are no rows to learn from");
    if (ksv_given_count(&self->given) == 0)
        return;
    bool goes_singly =
        estimator->online || self->wanted || (self->given.table && rides_through_gaps(estimator));
    if (!goes_singly || ksv_given_count(&self->given) > 1) /* so that bad input changes nothing */
        ksv_encode_stream(scope, &self->given, estimator, estimator->pipeline->schema);
    if (estimator->online && self->given.matrix && self->given.matrix->functionals)
        ksv_fail(scope, KSV_BAD_INPUT, "a stream that adapts takes only values");
    if (self->given.table && estimator->pipeline->schema->time_column) {
        ksv_table table = ksv_checked_table(scope, self->given.table);
        ksv_require_rising_dates(scope, estimator->pipeline->schema, &table, &estimator->dates);
    }
    if (!goes_singly)
        learn_rows(scope, self);
    for (size_t row = 0; goes_singly && row < ksv_given_count(&self->given); row++) {
        ksv_scope *brief = ksv_scope_child(scope);
        learn_one_row(brief, self, row);
        ksv_scope_free(brief);
    }
}

static ksv_status take_rows(update self, ksv_error *error) {
    ksv_status status = KSV_OK;
    if (!self.estimator->pipeline && ksv_given_count(&self.given) > 0)
        status = ksv_renew(self.estimator, ksv_start_stream, &self.given, error);
    return status == KSV_OK ? ksv_call(self.estimator, learn, &self, error) : status;
}

ksv_status ksv_learn(ksv_estimator *estimator, const ksv_dataset *rows, double *predictions,
                     ksv_error *error) {
    return take_rows(
        (update){.estimator = estimator, .given.matrix = rows, .predictions = predictions}, error);
}

ksv_status ksv_learn_table(ksv_estimator *estimator, const ksv_table *table, double *predictions,
                           ksv_error *error) {
    return take_rows(
        (update){.estimator = estimator, .given.table = table, .predictions = predictions}, error);
}

ksv_status ksv_answer_and_learn_table(ksv_estimator *estimator, const ksv_table *table,
                                      const ksv_answers *wanted, ksv_error *error) {
    bool wants_more = wanted->lows || wanted->highs || wanted->probabilities;
    return take_rows((update){.estimator = estimator,
                              .given.table = table,
                              .predictions = wanted->values,
                              .wanted = wants_more ? wanted : NULL},
                     error);
}
