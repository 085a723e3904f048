/* The public calls that take a stream learner through further rows. */
#include "base/tuned.h"
#include "estimator/call.h"
#include "pipeline/answers.h"
#include "prepare/keys.h"
#include "prepare/weights.h"
#include "selection/fitting.h"
#include "training/training.h"

typedef struct {
    ksv_estimator *estimator; /* first, for ksv_call_back */
    const ksv_dataset *matrix;
    const ksv_table *table; /* one of these two is set */
    double *predictions;
    const ksv_answers *wanted;  /* beside them; may be NULL */
    size_t done_rows, all_rows; /* of the call, if this is one row of it */
    /* The work so far: */
    ksv_encoded rows; /* with a target of NaN in those that are only predicted */
    double *series;   /* the history, and then the table's rows; NULL unless it is a series */
    double *values;   /* for each of `rows` */
    size_t answered;  /* of `rows` */
    size_t stretch_start, stretch; /* the rows that are being learnt */
    bool has_refused_row;          /* the next one, which was predicted but not taken in */
    bool is_under_way; /* a failure would leave the learner in the middle of an update */
} update;

static size_t row_count(const update *self) {
    return self->table ? self->table->rows : self->matrix ? self->matrix->count : 0;
}

static void require_stream(ksv_scope *scope, const ksv_estimator *estimator) {
    if (!ksv_is_stream(ksv_learner_type_of(&estimator->setup.learner)))
        ksv_fail(scope, KSV_BAD_INPUT, "%s needs all its rows at once; use ksv_fit",
                 estimator->setup.learner.component->name);
}

static void weigh_table(ksv_scope *scope, update *self, const ksv_schema *schema,
                        const ksv_table *table) {
    size_t place = schema->weight_column
                       ? ksv_place_columns(scope, schema, table, false)[schema->weight_column - 1]
                       : KSV_ABSENT;
    for (size_t i = 0; schema->weight_column && place == KSV_ABSENT && i < self->rows.samples.count;
         i++)
        if (!isnan(*ksv_targets(&self->rows.samples, i)))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "%s lacks the column '%s', which rows to learn from need", table->source,
                     schema->columns[schema->weight_column - 1]);
    ksv_weigh_rows(scope, table, place, true, &self->rows);
}

static void encode_rows(ksv_scope *scope, update *self, const ksv_estimator *estimator,
                        const ksv_schema *schema) {
    if (self->matrix) {
        ksv_samples raw = ksv_checked_matrix(scope, estimator, self->matrix, true);
        for (size_t i = 0; schema->is_classification && i < raw.count; i++)
            if (schema->classes == 2 ? fabs(raw.y[i]) != 1
                                     : raw.y[i] < 0 || raw.y[i] >= (double)schema->classes ||
                                           raw.y[i] != floor(raw.y[i]))
                ksv_fail(scope, KSV_BAD_INPUT,
                         "row %zu, from 0, has a target other than %s; give a classifier its "
                         "labels through ksv_learn_table",
                         i, schema->classes == 2 ? "-1 and 1" : "the index of a label");
        self->rows = ksv_encode_matrix(
            scope, schema, &raw,
            !schema->standardises &&
                (!estimator->pipeline || ksv_scaling_is_identity(estimator->pipeline->scaling)));
        ksv_weigh_matrix(scope, self->matrix, true, &self->rows);
        return;
    }
    ksv_table table = ksv_checked_table(scope, self->table);
    size_t span = ksv_span_of(schema);
    if (span == 0)
        self->rows = ksv_encode(scope, schema, &table, KSV_TO_PREDICT);
    const double *targets = ksv_encode_targets(scope, schema, &table);
    if (span > 0) {
        size_t past = ksv_history_size(schema), present = table.rows * ksv_channels(schema);
        self->series = ksv_alloc(scope, past + present, sizeof(double));
        for (size_t i = 0; i < past; i++)
            self->series[i] = estimator->history ? estimator->history[i] : NAN;
        memcpy(self->series + past, ksv_encode_series(scope, schema, &table),
               present * sizeof(double));
        self->rows = ksv_embed(scope, schema, self->series, table.rows, KSV_TO_PREDICT);
    }
    for (size_t i = 0; i < self->rows.samples.count; i++)
        memcpy(ksv_targets(&self->rows.samples, i), targets + self->rows.rows[i] * schema->outputs,
               schema->outputs * sizeof *targets);
    weigh_table(scope, self, schema, &table);
}

static void encode(ksv_scope *scope, update *self, const ksv_estimator *estimator,
                   const ksv_schema *schema) {
    encode_rows(scope, self, estimator, schema);
    if (estimator->setup.has_class_weights)
        ksv_weigh_classes(scope, ksv_class_weights(scope, &estimator->setup.table, schema, NULL),
                          &self->rows.samples);
}

static ksv_schema *first_schema(ksv_estimator *fresh, ksv_scope *brief, const update *self) {
    static const ksv_cell signs[] = {{-1, NULL}, {1, NULL}, {NAN, NULL}};
    ksv_setup *setup = &fresh->setup;
    /* The mean targets of the first rows would give those rows away. */
    ksv_setting_fill(fresh->scope, &setup->table, "one_hot",
                     ksv_number_text(brief, KSV_MOST_ONE_HOT));
    if (self->matrix) {
        ksv_samples raw = ksv_checked_matrix(brief, fresh, self->matrix, true);
        return ksv_schema_of_matrix(fresh->scope, &setup->table, &raw);
    }
    if (fresh->request.inputs > 0)
        ksv_fail(brief, KSV_BAD_INPUT,
                 "this estimator is for matrices, so its first rows must be one");
    const char *split_key = ksv_table_split_key(&setup->table);
    if (split_key)
        ksv_fail(brief, KSV_BAD_INPUT, "rows are learnt as they come, so leave out %s", split_key);
    ksv_table table = ksv_checked_table(brief, self->table);
    ksv_table_resolve(fresh->scope, &setup->table, "auto");
    return ksv_schema_new(fresh->scope, &setup->table, &table,
                          setup->labels || table.rows > 1 || !ksv_integer(&setup->table, "task")
                              ? setup->labels
                              : signs);
}

static bool scales_itself(const ksv_estimator *estimator) {
    return ksv_learner_type_of(&estimator->setup.learner)->scales_itself;
}

/* Whether a gap in its series is filled with its own prediction. */
static bool rides_through_gaps(const ksv_estimator *estimator) {
    const ksv_settings *table = &estimator->setup.table;
    return ksv_is_series(estimator->pipeline->schema) && estimator->description.adapts &&
           table->component && !ksv_setting(table, "missing")->is_set;
}

static void require_first_rows(ksv_scope *scope, const ksv_fitting *fit) {
    const ksv_samples *rows = &fit->train;
    size_t targets = 0;
    for (size_t i = 0; i < rows->count; i++)
        targets += isnan(*ksv_targets(rows, i)) ? 0 : 1;
    if (rows->count < 2 && fit->schema->standardises)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "one row gives no scale; set scale=none, or begin with a block of rows");
    if (targets == 0 && fit->schema->standardises && !fit->schema->is_classification)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "rows without targets give the target no centre; set scale=none, or begin with "
                 "rows that have them");
    if (targets < rows->count && ksv_tuned_count(&fit->settings) > 0)
        ksv_fail(scope, KSV_BAD_INPUT, "tune needs a target in each of the first rows");
    ksv_require_sigma(scope, &fit->settings, rows->count);
}

/* The first rows give the scaling and sigma, or one row begins a stream that adapts. They are
 * learnt afterwards, like any others. */
static void start(ksv_estimator *fresh, ksv_scope *brief, void *context) {
    update first = *(const update *)context;
    require_stream(brief, fresh);
    ksv_fitting fit = ksv_fitting_for(fresh, brief);
    ksv_schema *schema = fit.schema = first_schema(fresh, brief, &first);
    if (schema->gradient_columns)
        ksv_fail(brief, KSV_BAD_INPUT,
                 "a stream takes no columns of derivatives; give each a row, with functional");
    encode(brief, &first, fresh, schema);
    fit.train = first.rows.samples;
    fit.observer = (ksv_observer){.progress = ksv_call_back, .context = &fresh};
    if (ksv_tuned_count(&fit.settings) > 0 && fit.train.count < KSV_LEAST_TUNING_ROWS)
        ksv_fail(brief, KSV_BAD_INPUT,
                 "tune needs at least %zu training rows at once; fit a model on the first rows, "
                 "and go on from it",
                 KSV_LEAST_TUNING_ROWS);
    if (first.table && first.table->rows == 1 && ksv_adapts(&fit.settings) &&
        !schema->functional_column) {
        fit.selector = scales_itself(fresh) ? NULL : &ksv_online_selector;
        fit.train.count = 0;
        if (!ksv_setting(&fresh->setup.table, "missing")->is_set && !ksv_is_series(schema))
            schema->missing = KSV_MISSING_MEAN;
    } else {
        require_first_rows(brief, &fit);
        schema->keeps_constants = !schema->functional_column && !fit.train.functionals;
    }
    ksv_check_learner(fresh->scope, fresh, schema, &fit.train);
    ksv_fitting_scale(&fit);
    ksv_fitting_search(&fit);
    fit.searched = 0; /* each call reports its own progress */
    ksv_fitting_start(&fit);
    ksv_estimator_adopt(fresh, &fit);
    fresh->description.notes = ksv_scaling_notes(fresh->scope, fit.pipeline->scaling, 0);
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
                                       (double)self->rows.samples.count);
}

/* Learns, or only predicts, the next rows that are alike in having a target or not. */
static void take_stretch(ksv_scope *scope, void *context) {
    update *self = context;
    ksv_learner *learner = ksv_learner_of(self->estimator->pipeline);
    const ksv_samples *all = &self->rows.samples;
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
    if (learner->outcome != KSV_LIVE && self->table && self->table->lines) {
        ksv_table table = ksv_checked_table(scope, self->table);
        ksv_scope_place(scope, ksv_row_place(scope, &table, self->rows.rows[self->answered]));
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

/* The given rows that come before this one of `rows`. */
static size_t rows_before(const update *self, size_t index) {
    return index == self->rows.samples.count ? row_count(self)
           : self->rows.rows                 ? self->rows.rows[index]
                                             : index;
}

/* A matrix need not go on from where the series stood, so it leaves no history. */
static void move_history(const update *self) {
    const ksv_schema *schema = self->estimator->pipeline->schema;
    size_t passed = rows_before(self, self->answered) * ksv_channels(schema);
    for (size_t i = 0, size = ksv_history_size(schema); i < size; i++)
        self->estimator->history[i] = self->series ? self->series[passed + i] : NAN;
}

/* The first so many of `rows`. */
static ksv_encoded first_rows(const update *self, size_t count) {
    return (ksv_encoded){.samples = ksv_slice(&self->rows.samples, 0, count),
                         .rows = self->rows.rows};
}

static void hand_over_answers(const update *self) {
    size_t count = self->answered + self->has_refused_row, given = rows_before(self, count);
    ksv_encoded answered = first_rows(self, count);
    const ksv_schema *schema = self->estimator->pipeline->schema;
    ksv_pipeline_restore(self->estimator->pipeline, &answered.samples, self->values);
    if (self->table || schema->classes > 2)
        ksv_choose_labels(schema, self->values, count);
    ksv_spread_answers(&answered, self->values, given, ksv_answer_width(schema));
    memcpy(self->predictions, self->values, given * ksv_answer_width(schema) * sizeof(double));
}

/* The rows are encoded. */
static void learn_rows(ksv_scope *scope, update *self) {
    ksv_estimator *estimator = self->estimator;
    ksv_scaling *scaling = estimator->pipeline->scaling;
    bool follows_means = scales_itself(estimator) && scaling->schema->missing == KSV_MISSING_MEAN;
    for (size_t i = 0, seen = ksv_learner_of(estimator->pipeline)->steps;
         i < self->rows.samples.count; i++) {
        ksv_samples row = ksv_slice(&self->rows.samples, i, 1);
        if (follows_means)
            ksv_follow_row(scope, scaling, &row, isnan(*row.y) ? 0 : ++seen);
        else if (!isnan(*row.y))
            ksv_widen_ranges(scope, scaling, &row);
    }
    self->rows.samples =
        ksv_pipeline_prepare(scope, estimator->pipeline, 0, self->rows.samples, NULL);
    if (self->matrix || estimator->request.inputs > 0 || self->rows.samples.weights)
        ksv_check_learner(scope, estimator, estimator->pipeline->schema, &self->rows.samples);
    ksv_require_model(scope, ksv_learner_of(estimator->pipeline), NULL);
    self->values =
        ksv_alloc(scope, row_count(self), estimator->pipeline->schema->outputs * sizeof(double));
    ksv_error error;
    ksv_status status = KSV_OK;
    while (status == KSV_OK && self->answered < self->rows.samples.count)
        status = ksv_try(scope, take_stretch, self, &error);
    if (status != KSV_OK)
        recover(self, status);
    move_history(self);
    ksv_encoded answered = first_rows(self, self->answered);
    if (self->table)
        ksv_score_stream(estimator->scores, rows_before(self, self->answered), &answered,
                         self->values, self->series, &estimator->description);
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
        *answer = ksv_answer_of(schema, self->series[last * channels]);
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
    const ksv_samples *rows = &self->rows.samples;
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
                   .all_rows = row_count(whole)};
    ksv_table table;
    ksv_dataset matrix;
    if (whole->table) {
        table = ksv_table_slice(whole->table, row, 1);
        self.table = &table;
    } else {
        matrix = (ksv_dataset){.count = 1,
                               .x = whole->matrix->x + row * estimator->description.inputs,
                               .y = whole->matrix->y + row * width,
                               .sample_weight = whole->matrix->sample_weight
                                                    ? whole->matrix->sample_weight + row
                                                    : NULL};
        self.matrix = &matrix;
    }
    encode(scope, &self, estimator, estimator->pipeline->schema);
    if (whole->wanted)
        answer_first(scope, &self, whole->wanted, row);
    bool is_kept =
        estimator->online && self.rows.samples.count > 0 && !isnan(self.rows.samples.y[0]);
    ksv_samples raw = ksv_pick_rows(scope, &self.rows.samples, &(size_t){0}, is_kept);
    learn_rows(scope, &self);
    if (self.series && rides_through_gaps(estimator))
        ride(&self);
    if (!is_kept)
        return;
    ksv_online_update(scope, estimator->online, &raw, &estimator->description.choice);
    ksv_estimator_describe(estimator);
}

static void learn(ksv_scope *scope, void *context) {
    update *self = context;
    ksv_estimator *estimator = self->estimator;
    require_stream(scope, estimator);
    if (!self->table && !self->matrix)
        ksv_fail(scope, KSV_BAD_INPUT, "there are no rows to learn from");
    if (row_count(self) == 0)
        return;
    bool goes_singly =
        estimator->online || self->wanted || (self->table && rides_through_gaps(estimator));
    if (!goes_singly || row_count(self) > 1) /* so that bad input changes nothing */
        encode(scope, self, estimator, estimator->pipeline->schema);
    if (estimator->online && self->matrix && self->matrix->functionals)
        ksv_fail(scope, KSV_BAD_INPUT, "a stream that adapts takes only values");
    if (self->table && estimator->pipeline->schema->time_column) {
        ksv_table table = ksv_checked_table(scope, self->table);
        ksv_require_rising_dates(scope, estimator->pipeline->schema, &table, &estimator->dates);
    }
    if (!goes_singly)
        learn_rows(scope, self);
    for (size_t row = 0; goes_singly && row < row_count(self); row++) {
        ksv_scope *brief = ksv_scope_child(scope);
        learn_one_row(brief, self, row);
        ksv_scope_free(brief);
    }
}

static ksv_status take_rows(update self, ksv_error *error) {
    ksv_status status = KSV_OK;
    if (!self.estimator->pipeline && row_count(&self) > 0)
        status = ksv_renew(self.estimator, start, &self, error);
    return status == KSV_OK ? ksv_call(self.estimator, learn, &self, error) : status;
}

ksv_status ksv_learn(ksv_estimator *estimator, const ksv_dataset *rows, double *predictions,
                     ksv_error *error) {
    return take_rows((update){.estimator = estimator, .matrix = rows, .predictions = predictions},
                     error);
}

ksv_status ksv_learn_table(ksv_estimator *estimator, const ksv_table *table, double *predictions,
                           ksv_error *error) {
    return take_rows((update){.estimator = estimator, .table = table, .predictions = predictions},
                     error);
}

ksv_status ksv_answer_and_learn_table(ksv_estimator *estimator, const ksv_table *table,
                                      const ksv_answers *wanted, ksv_error *error) {
    bool wants_more = wanted->lows || wanted->highs || wanted->probabilities;
    return take_rows((update){.estimator = estimator,
                              .table = table,
                              .predictions = wanted->values,
                              .wanted = wants_more ? wanted : NULL},
                     error);
}
