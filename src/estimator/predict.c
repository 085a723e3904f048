/* The public calls that predict. They write nothing in the estimator. */
#include "base/memory.h"
#include "estimator/answers.h"
#include "estimator/call.h"
#include "solvers/posterior.h"

typedef struct {
    const ksv_estimator *estimator;
    const ksv_dataset *matrix;
    const ksv_table *table; /* one of these two is set */
    ksv_answers wanted;
    size_t *gaps, *picks, pick_count;
    bool only_unknown;
} question;

static size_t row_count(const question *self) {
    return self->table ? self->table->rows : self->matrix->count;
}

static const ksv_encoding *known_columns(ksv_scope *scope, const question *self) {
    if (!self->estimator->encoding || !self->estimator->learner)
        ksv_fail(scope, KSV_BAD_INPUT, "the estimator has seen no rows, so it knows no columns");
    return self->estimator->encoding;
}

static ksv_encoded encode(ksv_scope *scope, const question *self) {
    const ksv_encoding *encoding = known_columns(scope, self);
    if (self->matrix) {
        ksv_samples raw = ksv_checked_matrix(scope, self->estimator, self->matrix, false);
        return ksv_encode_matrix(scope, encoding, &raw);
    }
    ksv_table table = ksv_checked_table(scope, self->table);
    return ksv_encode(scope, encoding, &table, KSV_TO_PREDICT);
}

static void refuse_what_it_lacks(ksv_scope *scope, const ksv_estimator *estimator,
                                 const ksv_answers *wanted, const ksv_samples *rows) {
    const ksv_learner_type *type = estimator->learner->type;
    bool wants_bars = wanted->deviations || wanted->lows || wanted->highs,
         is_classifier = estimator->encoding->is_classification;
    if (!wanted->lows != !wanted->highs)
        ksv_fail(scope, KSV_BAD_INPUT, "an interval needs room for both its ends");
    if (wanted->lows && !(wanted->level > 0 && wanted->level < 1))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the level of an interval is %g, but must lie between 0 and 1, as 0.9 does",
                 wanted->level);
    if (is_classifier && (wants_bars || wanted->gradients))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "a classifier's labels have no %s; ask for its probabilities",
                 wants_bars ? "error bars" : "gradient");
    if (!is_classifier && wanted->probabilities)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the model is a regression, so it has no probabilities; ask for an interval, or "
                 "fit with task=classification");
    if (wanted->probabilities && estimator->calibration.count == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the model holds no rows to calibrate probabilities on; fit it again, on enough "
                 "rows and with enough time");
    if (wants_bars && !type->has_power)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s cannot give error bars; auto, greedy, interpolation, window_krls and "
                 "budget_krls can",
                 type->about.name);
    if (wanted->gradients)
        ksv_require_terms(scope, type, "give gradients");
    if (wanted->gradients && ksv_highest_order(rows) > 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "gradients are of values, and some rows ask for derivatives");
}

static void flag_outside(const ksv_encoding *encoding, const ksv_encoded *rows, size_t count,
                         unsigned char *is_outside) {
    memset(is_outside, 0, count);
    for (size_t i = 0; i < rows->samples.count; i++)
        for (size_t k = 0; k < encoding->count; k++) {
            const ksv_input *input = &encoding->inputs[k];
            double value = ksv_row(&rows->samples, i)[k];
            if ((input->kind == KSV_NUMBER || input->kind == KSV_TIME) &&
                (value < input->least || value > input->greatest))
                is_outside[rows->rows ? rows->rows[i] : i] = 1;
        }
}

static ksv_asked ask(ksv_scope *scope, const ksv_estimator *estimator, ksv_samples rows,
                     bool keeps_encoded) {
    size_t size = rows.count * rows.inputs;
    ksv_asked asked = {.encoded = rows, .scaled = rows, .prepared = rows};
    asked.encoded.x = keeps_encoded ? memcpy(ksv_alloc(scope, size, sizeof(double)), rows.x,
                                             size * sizeof(double))
                                    : NULL;
    ksv_estimator_prepare(estimator, scope, &asked.prepared);
    asked.scaled.inputs = asked.prepared.inputs;
    ksv_require_model(scope, estimator->learner, NULL);
    ksv_model model = ksv_model_borrow(scope, &estimator->learner->model, rows.count);
    size = rows.count * model.outputs;
    double *sums = ksv_alloc(scope, 2 * size, sizeof *sums), *values = sums + size;
    ksv_model_sum(&model, &asked.prepared, sums);
    ksv_unlink(&model.link, memcpy(values, sums, size * sizeof *sums), rows.count);
    ksv_estimator_restore(estimator, &asked.prepared, values);
    asked.sums = sums;
    asked.values = values;
    return asked;
}

/* For `count` rows, some of which the encoding may have left out. */
static void answer(ksv_scope *scope, const question *self, ksv_encoded rows, size_t count) {
    const ksv_estimator *estimator = self->estimator;
    const ksv_encoding *encoding = estimator->encoding;
    const ksv_answers *wanted = &self->wanted;
    size_t width = ksv_answer_width(encoding);
    refuse_what_it_lacks(scope, estimator, wanted, &rows.samples);
    if (count == 0)
        return;
    if (wanted->is_outside)
        flag_outside(encoding, &rows, count, wanted->is_outside);
    ksv_asked asked = ask(scope, estimator, rows.samples, wanted->gradients);
    if (wanted->deviations || wanted->lows)
        ksv_error_bars_of(scope, estimator, &asked, wanted);
    if (wanted->gradients)
        ksv_gradients_of(scope, estimator, &asked, wanted->gradients);
    if (wanted->probabilities)
        ksv_probabilities_of(scope, &estimator->calibration, encoding,
                             estimator->description.is_stream, asked.values, rows.samples.count,
                             wanted->probabilities);
    if (!self->matrix || encoding->classes > 2)
        ksv_choose_labels(encoding, (double *)asked.values, rows.samples.count);
    memcpy(wanted->values, asked.values, rows.samples.count * width * sizeof(double));
    const struct {
        double *array;
        size_t width;
    } all[] = {{wanted->values, width},
               {wanted->deviations, width},
               {wanted->lows, width},
               {wanted->highs, width},
               {wanted->probabilities, encoding->classes},
               {wanted->gradients, width * estimator->description.inputs}};
    for (size_t i = 0; i < KSV_COUNT_OF(all) && rows.samples.count < count; i++)
        if (all[i].array)
            ksv_spread_answers(&rows, all[i].array, count, all[i].width);
}

/* A row of a series that has no value gets a forecast even after a gap, from the earlier forecasts.
 */
static void forecast_gaps(ksv_scope *scope, const question *self) {
    const ksv_encoding *encoding = self->estimator->encoding;
    size_t span = encoding->targets->offset, channels = ksv_channels(encoding);
    ksv_table table = ksv_checked_table(scope, self->table);
    double *series = ksv_encode_series(scope, encoding, &table);
    for (size_t row = span; row < table.rows; row++) {
        double *own = self->wanted.values + row, *reading = series + row * channels;
        if (isnan(*reading) && isnan(*own)) {
            ksv_scope *brief = ksv_scope_child(scope);
            answer(brief, &(question){.estimator = self->estimator, .wanted = {.values = own}},
                   ksv_embed(brief, encoding, reading - span * channels, 1, KSV_TO_PREDICT), 1);
            ksv_scope_free(brief);
        }
        if (isnan(*reading))
            *reading = fabs(*own) <= KSV_LARGEST ? ksv_encoded_answer(encoding, *own) : NAN;
    }
}

static void answer_untrained(ksv_scope *scope, const question *self) {
    const ksv_estimator *estimator = self->estimator;
    ksv_samples raw = ksv_checked_matrix(scope, estimator, self->matrix, false);
    ksv_encode_matrix(scope, ksv_encoding_of_matrix(scope, &estimator->setup.table, &raw), &raw);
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
    if (self->matrix && !self->estimator->learner && !wants_more) {
        answer_untrained(scope, self);
        return;
    }
    ksv_allow_threads(scope, self->estimator->request.helpers + 1);
    answer(scope, self, encode(scope, self), row_count(self));
    if (self->table && self->estimator->encoding->targets->offset > 0)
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

/* A rough kernel on the runs, whose variance grows with the distance from them. */
static const ksv_model *model_of_runs(ksv_scope *scope, const ksv_estimator *estimator) {
    const ksv_calibration *calibration = &estimator->calibration;
    size_t inputs = estimator->description.prepared_inputs;
    ksv_kernel kernel = estimator->learner->model.kernel;
    kernel.kind = KSV_MATERN12;
    kernel.sigma = sqrt((double)inputs);
    ksv_samples runs = {.count = calibration->run_count, .inputs = inputs, .x = calibration->runs};
    ksv_model *model = ksv_alloc(scope, 1, sizeof *model);
    *model = ksv_model_of_centres(scope, &kernel, inputs);
    for (size_t i = 0; i < runs.count; i++)
        ksv_model_add(model, &runs, i, i, 0);
    return model;
}

static void suggest(ksv_scope *scope, void *context) {
    const question *self = context;
    const ksv_estimator *estimator = self->estimator;
    if ((!self->table && !self->matrix) || !self->picks)
        ksv_fail(scope, KSV_BAD_INPUT, "there are no candidates, or no room for the picks");
    ksv_allow_threads(scope, estimator->request.helpers + 1);
    ksv_encoded rows = encode(scope, self);
    ksv_require_terms(scope, estimator->learner->type, "suggest runs");
    const ksv_model *model = ksv_part_of(&estimator->learner->model, 0);
    if (estimator->calibration.run_count > 0)
        model = model_of_runs(scope, estimator);
    if (estimator->encoding->targets->offset > 0)
        ksv_fail(scope, KSV_BAD_INPUT, "a series has no runs to choose");
    if (model->features || model->count == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the model has no centres, so it does not know where its runs were; fit it with "
                 "auto");
    if (self->pick_count > rows.samples.count)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%zu rows are wanted, and there are only %zu usable candidates", self->pick_count,
                 rows.samples.count);
    if (KSV_VALUE_BYTES * (double)self->pick_count * (double)rows.samples.count >
        ksv_spare_memory())
        ksv_fail(scope, KSV_BAD_INPUT,
                 "memory cannot hold %zu picks times %zu candidates; take fewer of either",
                 self->pick_count, rows.samples.count);
    ksv_estimator_prepare(estimator, scope, &rows.samples);
    ksv_require_model(scope, estimator->learner, NULL);
    ksv_posterior posterior = ksv_posterior_of(scope, model, ksv_noise_ridge(estimator->learner));
    ksv_posterior_pick(scope, &posterior, &rows.samples, self->pick_count, self->picks);
    for (size_t i = 0; i < self->pick_count && rows.rows; i++)
        self->picks[i] = rows.rows[self->picks[i]];
}

ksv_status ksv_suggest(const ksv_estimator *estimator, const ksv_dataset *candidates, size_t count,
                       size_t *picks, ksv_error *error) {
    return ksv_call(
        NULL, suggest,
        &(question){
            .estimator = estimator, .matrix = candidates, .picks = picks, .pick_count = count},
        error);
}

ksv_status ksv_suggest_table(const ksv_estimator *estimator, const ksv_table *candidates,
                             size_t count, size_t *picks, ksv_error *error) {
    return ksv_call(
        NULL, suggest,
        &(question){
            .estimator = estimator, .table = candidates, .picks = picks, .pick_count = count},
        error);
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
