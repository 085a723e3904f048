/* The public calls that ask something of the pipeline. Threads may make them at once. */
#include "estimator/call.h"
#include "pipeline/paths.h"
#include "pipeline/repeat.h"

typedef struct {
    const ksv_estimator *estimator;
    const ksv_dataset *matrix;
    const ksv_table *table; /* one of these two is set */
    ksv_answers wanted;
    size_t *gaps, *picks, pick_count;
    ksv_goal goal;
    bool only_unknown;
} question;

static size_t row_count(const question *self) {
    return self->table ? self->table->rows : self->matrix->count;
}

static const ksv_schema *known_columns(ksv_scope *scope, const question *self) {
    if (!self->estimator->pipeline)
        ksv_fail(scope, KSV_BAD_INPUT, "the estimator has seen no rows, so it knows no columns");
    return self->estimator->pipeline->schema;
}

static ksv_encoded encode(ksv_scope *scope, const question *self) {
    const ksv_schema *schema = known_columns(scope, self);
    ksv_allow_threads(scope, self->estimator->request.helpers + 1);
    if (self->matrix) {
        ksv_samples raw = ksv_checked_matrix(scope, self->estimator, self->matrix, false);
        return ksv_encode_matrix(scope, schema, &raw,
                                 ksv_scaling_is_identity(self->estimator->pipeline->scaling));
    }
    ksv_table table = ksv_checked_table(scope, self->table);
    return ksv_encode(scope, schema, &table, KSV_TO_PREDICT);
}

static void flag_outside(const ksv_scaling *scaling, const ksv_encoded *rows, size_t count,
                         unsigned char *is_outside) {
    memset(is_outside, 0, count);
    for (size_t i = 0; i < rows->samples.count; i++)
        for (size_t k = 0; k < scaling->schema->count; k++) {
            ksv_input_kind kind = scaling->schema->inputs[k].kind;
            double value = ksv_row(&rows->samples, i)[k];
            if ((kind == KSV_NUMBER || kind == KSV_TIME) &&
                (value < scaling->least[k] || value > scaling->greatest[k]))
                is_outside[rows->rows ? rows->rows[i] : i] = 1;
        }
}

/* For `count` rows, some of which the schema may have left out. */
static void answer(ksv_scope *scope, const question *self, ksv_encoded rows, size_t count) {
    const ksv_pipeline *pipeline = self->estimator->pipeline;
    const ksv_schema *schema = pipeline->schema;
    ksv_answers wanted = self->wanted;
    size_t width = ksv_answer_width(schema), answered = rows.samples.count;
    if (wanted.is_outside)
        flag_outside(pipeline->scaling, &rows, count, wanted.is_outside);
    wanted.values = ksv_alloc(scope, answered, schema->outputs * sizeof(double));
    ksv_pipeline_answer(scope, pipeline, rows.samples, &wanted);
    if (!self->matrix || schema->classes > 2)
        ksv_choose_labels(schema, wanted.values, answered);
    if (answered > 0)
        memcpy(self->wanted.values, wanted.values, answered * width * sizeof(double));
    const struct {
        double *array;
        size_t width;
    } all[] = {{self->wanted.values, width},
               {wanted.deviations, width},
               {wanted.lows, width},
               {wanted.highs, width},
               {wanted.probabilities, schema->classes},
               {wanted.gradients, width * self->estimator->description.inputs}};
    for (size_t i = 0; i < KSV_COUNT_OF(all) && answered < count; i++)
        if (all[i].array)
            ksv_spread_answers(&rows, all[i].array, count, all[i].width);
}

/* The series holds forecasts in these rows. */
static void add_forecast_bars(ksv_scope *scope, const question *self, const double *series,
                              const size_t *rows, size_t count) {
    const ksv_schema *schema = self->estimator->pipeline->schema;
    ksv_samples inputs = ksv_samples_new(scope, count, schema->count);
    for (size_t i = 0; i < count; i++)
        ksv_embed_inputs(schema, series, ksv_channels(schema), rows[i] - ksv_span_of(schema),
                         ksv_row(&inputs, i));
    ksv_bars_of_paths(scope, self->estimator->pipeline, &inputs, rows, &self->wanted);
}

/* A row of a series that has no value gets a forecast even after a gap, from the earlier forecasts.
 */
static void forecast_gaps(ksv_scope *scope, const question *self) {
    const ksv_schema *schema = self->estimator->pipeline->schema;
    size_t span = ksv_span_of(schema), channels = ksv_channels(schema);
    ksv_table table = ksv_checked_table(scope, self->table);
    double *series = ksv_encode_series(scope, schema, &table);
    size_t *forecasts = ksv_alloc(scope, table.rows, sizeof *forecasts), count = 0;
    for (size_t row = span; row < table.rows; row++) {
        double *own = self->wanted.values + row, *reading = series + row * channels;
        if (isnan(*reading) && isnan(*own)) {
            ksv_scope *brief = ksv_scope_child(scope);
            answer(brief, &(question){.estimator = self->estimator, .wanted = {.values = own}},
                   ksv_embed(brief, schema, reading - span * channels, 1, KSV_TO_PREDICT), 1);
            ksv_scope_free(brief);
        }
        if (isnan(*reading) && fabs(*own) <= KSV_LARGEST) {
            *reading = ksv_encoded_answer(schema, *own);
            forecasts[count++] = row;
        }
    }
    /* Where gaps are filled, no forecast is an input, and every row has its bars already. */
    if (count > 1 && (self->wanted.lows || self->wanted.deviations) && !ksv_fills_gaps(schema))
        add_forecast_bars(scope, self, series, forecasts, count);
    ksv_average_with_repeat(self->estimator->pipeline, series, forecasts, count, &self->wanted);
}

static void answer_untrained(ksv_scope *scope, const question *self) {
    const ksv_estimator *estimator = self->estimator;
    ksv_samples raw = ksv_checked_matrix(scope, estimator, self->matrix, false);
    ksv_encode_matrix(scope, ksv_schema_of_matrix(scope, &estimator->setup.table, &raw), &raw,
                      true);
    ksv_learner_check_order(scope, &estimator->setup.learner, ksv_highest_order(&raw));
    for (size_t i = 0; i < raw.count * raw.outputs; i++)
        self->wanted.values[i] = 0;
}

static void answer_all(ksv_scope *scope, void *context) {
    const question *self = context;
    const ksv_answers *wanted = &self->wanted;
    if (!self->table && !self->matrix)
        ksv_fail(scope, KSV_BAD_INPUT, "there are no rows to predict");
    if (row_count(self) > 0 && !wanted->values)
        ksv_fail(scope, KSV_BAD_INPUT, "there is no room for the predictions");
    bool wants_more = wanted->deviations || wanted->lows || wanted->highs ||
                      wanted->probabilities || wanted->gradients || wanted->is_outside;
    if (self->matrix && !self->estimator->pipeline && !wants_more) {
        answer_untrained(scope, self);
        return;
    }
    answer(scope, self, encode(scope, self), row_count(self));
    if (self->table && ksv_is_series(self->estimator->pipeline->schema))
        forecast_gaps(scope, self);
}

ksv_status ksv_answer(const ksv_estimator *estimator, const ksv_dataset *rows,
                      const ksv_answers *wanted, ksv_error *error) {
    return ksv_call(NULL, answer_all,
                    &(question){.estimator = estimator, .matrix = rows, .wanted = *wanted}, error);
}

ksv_status ksv_answer_table(const ksv_estimator *estimator, const ksv_table *table,
                            const ksv_answers *wanted, ksv_error *error) {
    return ksv_call(NULL, answer_all,
                    &(question){.estimator = estimator, .table = table, .wanted = *wanted}, error);
}

ksv_status ksv_predict(const ksv_estimator *estimator, const ksv_dataset *rows, double *predictions,
                       ksv_error *error) {
    return ksv_answer(estimator, rows, &(ksv_answers){.values = predictions}, error);
}

ksv_status ksv_predict_table(const ksv_estimator *estimator, const ksv_table *table,
                             double *predictions, ksv_error *error) {
    return ksv_answer_table(estimator, table, &(ksv_answers){.values = predictions}, error);
}

static void suggest(ksv_scope *scope, void *context) {
    const question *self = context;
    if ((!self->table && !self->matrix) || !self->picks)
        ksv_fail(scope, KSV_BAD_INPUT, "there are no candidates, or no room for the picks");
    ksv_encoded rows = encode(scope, self);
    ksv_pipeline_suggest(scope, self->estimator->pipeline, rows.samples, self->goal,
                         self->pick_count, self->picks);
    for (size_t i = 0; i < self->pick_count && rows.rows; i++)
        self->picks[i] = rows.rows[self->picks[i]];
}

ksv_status ksv_suggest_for(const ksv_estimator *estimator, ksv_goal goal,
                           const ksv_dataset *candidates, size_t count, size_t *picks,
                           ksv_error *error) {
    question self = {estimator, candidates, .picks = picks, .pick_count = count, .goal = goal};
    return ksv_call(NULL, suggest, &self, error);
}

ksv_status ksv_suggest_table_for(const ksv_estimator *estimator, ksv_goal goal,
                                 const ksv_table *candidates, size_t count, size_t *picks,
                                 ksv_error *error) {
    question self = {estimator, .table = candidates, .picks = picks, .pick_count = count,
                     .goal = goal};
    return ksv_call(NULL, suggest, &self, error);
}

ksv_status ksv_suggest(const ksv_estimator *estimator, const ksv_dataset *candidates, size_t count,
                       size_t *picks, ksv_error *error) {
    return ksv_suggest_for(estimator, KSV_EXPLORE, candidates, count, picks, error);
}

ksv_status ksv_suggest_table(const ksv_estimator *estimator, const ksv_table *candidates,
                             size_t count, size_t *picks, ksv_error *error) {
    return ksv_suggest_table_for(estimator, KSV_EXPLORE, candidates, count, picks, error);
}

static void count_gaps(ksv_scope *scope, void *context) {
    const question *self = context;
    ksv_table table = ksv_checked_table(scope, self->table);
    ksv_add_gaps(scope, known_columns(scope, self), &table, self->only_unknown, self->gaps);
}

ksv_status ksv_count_gaps(const ksv_estimator *estimator, const ksv_table *table, size_t *counts,
                          ksv_error *error) {
    question self = {.estimator = estimator, .table = table, .gaps = counts};
    return ksv_call(NULL, count_gaps, &self, error);
}

ksv_status ksv_count_unknown(const ksv_estimator *estimator, const ksv_table *table, size_t *counts,
                             ksv_error *error) {
    question self = {.estimator = estimator, .table = table, .gaps = counts, .only_unknown = true};
    return ksv_call(NULL, count_gaps, &self, error);
}
