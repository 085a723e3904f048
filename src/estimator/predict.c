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

static void predict_table(ksv_scope *scope, void *context) {
    const question *self = context;
    const ksv_encoding *encoding = known_columns(scope, self);
    ksv_table table = ksv_checked_table(scope, self->table);
    require_room(scope, self, table.rows);
    answer(scope, self, ksv_encode(scope, encoding, &table, KSV_TO_PREDICT), table.rows);
    ksv_choose_labels(encoding, self->predictions, table.rows);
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
