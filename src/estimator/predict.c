/* The public calls that predict. They write nothing in the estimator. */
#include "estimator/call.h"

typedef struct {
    const ksv_estimator *estimator;
    const ksv_dataset *matrix;
    const ksv_table *table;
    double *predictions;
    size_t *gaps;
} question;

static void require_room(ksv_scope *scope, const question *self, size_t count) {
    if (count > 0 && !self->predictions)
        ksv_fail(scope, KSV_BAD_INPUT, "there is no room for the predictions");
}

static void answer(ksv_scope *scope, const question *self, ksv_encoded rows, size_t count) {
    ksv_estimator_prepare(self->estimator, scope, &rows.samples);
    ksv_require_model(scope, self->estimator->learner, NULL);
    ksv_estimator_predict(self->estimator, scope, &rows.samples, self->predictions);
    ksv_spread_answers(&rows, self->predictions, count);
}

static void predict_matrix(ksv_scope *scope, void *context) {
    const question *self = context;
    const ksv_estimator *estimator = self->estimator;
    ksv_samples raw = ksv_checked_matrix(scope, estimator, self->matrix, false);
    require_room(scope, self, raw.count);
    if (estimator->learner) {
        answer(scope, self, ksv_encode_matrix(scope, estimator->encoding, &raw), raw.count);
        return;
    }
    ksv_encode_matrix(scope, ksv_encoding_of_matrix(scope, &estimator->setup.table, &raw), &raw);
    ksv_learner_check_order(scope, &estimator->setup.learner, ksv_highest_order(&raw));
    for (size_t i = 0; i < raw.count; i++)
        self->predictions[i] = 0;
}

ksv_status ksv_predict(const ksv_estimator *estimator, const ksv_dataset *rows, double *predictions,
                       ksv_error *error) {
    question self = {.estimator = estimator, .matrix = rows, .predictions = predictions};
    return ksv_call(NULL, predict_matrix, &self, error);
}

static const ksv_encoding *known_columns(ksv_scope *scope, const question *self) {
    if (!self->estimator->encoding)
        ksv_fail(scope, KSV_BAD_INPUT, "the estimator has seen no rows, so it knows no columns");
    return self->estimator->encoding;
}

/* A row of a series that has no value gets a forecast even after a gap, from the earlier forecasts.
 */
static void forecast_gaps(ksv_scope *scope, const question *self, const ksv_table *table) {
    const ksv_encoding *encoding = self->estimator->encoding;
    size_t span = encoding->target.offset;
    double *series = ksv_encode_targets(scope, encoding, table);
    for (size_t row = span; row < table->rows; row++) {
        double *own = self->predictions + row;
        if (isnan(series[row]) && isnan(*own)) {
            ksv_scope *brief = ksv_scope_child(scope);
            answer(brief, &(question){.estimator = self->estimator, .predictions = own},
                   ksv_embed(brief, encoding, series + row - span, 1, KSV_TO_PREDICT), 1);
            ksv_choose_labels(encoding, own, 1);
            ksv_scope_free(brief);
        }
        if (isnan(series[row]))
            series[row] = fabs(*own) <= KSV_LARGEST ? ksv_encoded_answer(encoding, *own) : NAN;
    }
}

static void predict_table(ksv_scope *scope, void *context) {
    const question *self = context;
    const ksv_encoding *encoding = known_columns(scope, self);
    ksv_table table = ksv_checked_table(scope, self->table);
    require_room(scope, self, table.rows);
    answer(scope, self, ksv_encode(scope, encoding, &table, KSV_TO_PREDICT), table.rows);
    ksv_choose_labels(encoding, self->predictions, table.rows);
    if (encoding->target.offset > 0)
        forecast_gaps(scope, self, &table);
}

ksv_status ksv_predict_table(const ksv_estimator *estimator, const ksv_table *table,
                             double *predictions, ksv_error *error) {
    question self = {.estimator = estimator, .table = table, .predictions = predictions};
    return ksv_call(NULL, predict_table, &self, error);
}

static void count_gaps(ksv_scope *scope, void *context) {
    const question *self = context;
    ksv_table table = ksv_checked_table(scope, self->table);
    ksv_add_gaps(scope, known_columns(scope, self), &table, self->gaps);
}

ksv_status ksv_count_gaps(const ksv_estimator *estimator, const ksv_table *table, size_t *counts,
                          ksv_error *error) {
    question self = {.estimator = estimator, .table = table, .gaps = counts};
    return ksv_call(NULL, count_gaps, &self, error);
}
