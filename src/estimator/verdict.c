#include "estimator/verdict.h"

#include "base/clock.h"
#include "estimator/quality.h"

enum { MOST_PROBES = 256, LEAST_PROBES = 4 };
#define PROBING_WORK 2e9 /* inputs of kernel values */

void ksv_tally_row(ksv_estimator *self, const double *values, const double *trivial,
                   const double *targets) {
    ksv_description *about = &self->description;
    const ksv_encoding *encoding = self->encoding;
    ksv_tally *tally = &self->tally;
    size_t width = ksv_answer_width(encoding);
    if (width > 1 && !tally->by_output) {
        tally->by_output = ksv_alloc(self->scope, 2 * width, sizeof(ksv_errors));
        about->output_errors = ksv_alloc(self->scope, 2 * width, sizeof(double));
        about->trivial_output_errors = about->output_errors + width;
    }
    ksv_errors_add_row(&tally->own, tally->by_output, encoding, values, targets);
    ksv_errors_add_row(&tally->trivial, tally->by_output ? tally->by_output + width : NULL,
                       encoding, trivial, targets);
    double count = (double)(about->held_out_rows = ++tally->rows);
    about->held_out_error =
        encoding->is_classification ? tally->own.wrong / count : sqrt(tally->own.squares / count);
    about->trivial_error = encoding->is_classification ? tally->trivial.wrong / count
                                                       : sqrt(tally->trivial.squares / count);
    for (size_t k = 0; k < 2 * width && tally->by_output; k++)
        ((double *)about->output_errors)[k] = sqrt(tally->by_output[k].squares / count);
}

static void tally_scaled(ksv_estimator *self, const ksv_samples *scaled, size_t row,
                         const double *values, const double *means, const ksv_series *series) {
    double last = series ? ksv_last_value(series, scaled, row) : 0;
    ksv_tally_row(self, values + row * scaled->outputs, series ? &last : means,
                  ksv_targets(scaled, row));
}

void ksv_tally_test(ksv_estimator *self, ksv_scope *scope, ksv_samples test,
                    const ksv_samples *train, const ksv_start *how) {
    const double *inputs = test.x;
    ksv_estimator_prepare(self, scope, &test);
    double *values = ksv_alloc(scope, test.count, test.outputs * sizeof *values);
    const double *means = ksv_mean_targets(scope, self->encoding, train, how->is_wild),
                 *zeros = ksv_alloc(scope, test.outputs, sizeof *zeros);
    ksv_model_predict(&self->learner->model, &test, values);
    test.x = (double *)inputs; /* scaled, but not mapped */
    for (size_t i = 0; i < test.count; i++)
        tally_scaled(self, &test, i, values,
                     ksv_functional_of(&test, i) == KSV_VALUE ? means : zeros, how->series);
}

void ksv_tally_check(ksv_estimator *self, const ksv_check *check, const ksv_series *series) {
    for (const ksv_fold *fold = check->folds; fold < check->folds + check->count; fold++)
        for (size_t i = fold->judging; i < fold->rows.count; i++)
            if (ksv_functional_of(&fold->rows, i) == KSV_VALUE)
                tally_scaled(self, &fold->rows, i, fold->held.values, fold->means, series);
}

void ksv_note_classes(ksv_estimator *self, const double *predictions, const ksv_samples *rows) {
    for (size_t i = 0; i < rows->count && self->encoding->is_classification; i++)
        ksv_calibration_add(self->scope, &self->calibration, self->encoding,
                            predictions + i * ksv_outputs(rows), ksv_targets(rows, i));
}

void ksv_calibrate_on_check(ksv_estimator *self, const ksv_check *check) {
    for (const ksv_fold *fold = check->folds; fold < check->folds + check->count; fold++) {
        ksv_note_classes(self, fold->held.values, &fold->rows);
        for (size_t i = 0; i < fold->rows.count && !self->encoding->is_classification; i++) {
            double *scores = fold->held.scores + i * fold->rows.outputs;
            for (size_t k = 0; k < fold->rows.outputs; k++)
                scores[k] /= fold->held.signals[k] > 0 ? fold->held.signals[k] : INFINITY;
            if (ksv_functional_of(&fold->rows, i) == KSV_VALUE)
                ksv_calibration_add(self->scope, &self->calibration, self->encoding, scores, NULL);
        }
    }
}

void ksv_calibrate_by_folds(ksv_estimator *self, ksv_scope *parent, const ksv_samples *rows,
                            const ksv_observer *observer) {
    const size_t enough = 300;
    const double time_for_a_fold = 0.3;
    const ksv_learner *like = self->learner;
    for (size_t fold = 0; fold < ksv_min(KSV_FOLDS, rows->count) && rows->count > 1 &&
                          self->calibration.count < enough;
         fold++) {
        ksv_scope *scope = ksv_scope_child(parent);
        size_t *order = ksv_alloc(scope, rows->count, sizeof *order), open = 0, end = rows->count;
        for (size_t i = 0; i < rows->count; i++)
            order[i % KSV_FOLDS == fold ? --end : open++] = i;
        ksv_samples all = ksv_pick_rows(scope, rows, order, rows->count),
                    seen = ksv_slice(&all, 0, open),
                    unseen = ksv_slice(&all, open, all.count - open);
        ksv_learner *learner =
            ksv_learner_new(scope, &like->settings, &like->model.kernel, &seen, like->seed, NULL);
        ksv_observer own = *observer;
        own.deadline = ksv_share_of_time(own.deadline, time_for_a_fold);
        learner->share = 0;
        ksv_train(learner, &seen, ksv_learner_planned_steps(&like->settings, open), &own);
        if (!ksv_has_failed(learner->outcome)) {
            double *values = ksv_alloc(scope, unseen.count, all.outputs * sizeof *values);
            ksv_model_predict(&learner->model, &unseen, values);
            ksv_note_classes(self, values, &unseen);
        }
        ksv_scope_free(scope);
    }
}

double ksv_pass_reading(ksv_estimator *self, const double *history, double value) {
    const ksv_encoding *encoding = self->encoding;
    size_t span = encoding->targets->offset;
    if (!self->tally.readings) {
        self->tally.readings = ksv_alloc(self->scope, span, sizeof(double));
        for (size_t i = 0, channels = ksv_channels(encoding); i < span; i++)
            self->tally.readings[i] = history[i * channels];
    }
    double *readings = self->tally.readings,
           trivial = readings[encoding->inputs[encoding->count - 1].offset],
           latest = readings[span - 1];
    memmove(readings, readings + 1, (span - 1) * sizeof *readings);
    readings[span - 1] = isnan(value) ? latest : value;
    return trivial - encoding->targets->shift;
}

void ksv_pass_targets(ksv_estimator *self, const double *targets, double *means) {
    const ksv_encoding *encoding = self->encoding;
    ksv_tally *tally = &self->tally;
    if (!tally->target_sums)
        tally->target_sums = ksv_alloc(self->scope, encoding->outputs, sizeof(double));
    for (size_t k = 0; k < encoding->outputs; k++) {
        double mean = tally->targets > 0 ? tally->target_sums[k] / tally->targets : NAN;
        means[k] =
            (encoding->targets[k].is_logged ? ksv_log(mean) : mean) - encoding->targets[k].shift;
        tally->target_sums[k] += ksv_raw_target(encoding, k, targets[k]);
    }
    tally->targets++;
}

ksv_samples ksv_rows_to_probe(ksv_scope *scope, const ksv_samples *train, const bool *is_wild) {
    size_t rows[MOST_PROBES], count = 0, wanted = ksv_min(train->count, MOST_PROBES);
    for (size_t i = 0; i < wanted; i++) {
        rows[count] = i * train->count / wanted;
        count += !is_wild || !is_wild[rows[count]];
    }
    ksv_random random = ksv_random_stream((ksv_seed){0}, KSV_FOR_SHUFFLING, 0);
    for (size_t i = 0; i < count; i++) {
        size_t j = i + ksv_random_below(&random, count - i), held = rows[i];
        rows[i] = rows[j];
        rows[j] = held;
    }
    ksv_samples probes = ksv_pick_rows(scope, train, rows, count);
    probes.functionals = NULL;
    return probes;
}

/* With each row's inputs from `first` to before `end` taken from the next row. */
static void predict_exchanged(const ksv_estimator *self, ksv_scope *parent,
                              const ksv_samples *probes, size_t first, size_t end, double *values) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_samples rows = ksv_samples_of(scope, probes->count, probes->inputs, probes->outputs);
    memcpy(rows.x, probes->x, rows.count * rows.inputs * sizeof(double));
    for (size_t i = 0; i < rows.count; i++)
        memcpy(ksv_row(&rows, i) + first, ksv_row(probes, (i + 1) % rows.count) + first,
               (end - first) * sizeof(double));
    rows = ksv_geometry_apply(scope, self->geometry, &rows);
    ksv_model_predict(&self->learner->model, &rows, values);
    ksv_scope_free(scope);
}

const double *ksv_shares_of_inputs(const ksv_estimator *self, ksv_scope *scope,
                                   ksv_samples probes) {
    const ksv_encoding *encoding = self->encoding;
    double inputs = (double)probes.inputs,
           affordable = PROBING_WORK / inputs / (inputs + (double)probes.outputs) /
                        (double)(self->learner->model.count + KSV_PANEL);
    if (affordable < LEAST_PROBES)
        return NULL;
    probes.count = (size_t)fmin((double)probes.count, affordable);
    double *shares = ksv_alloc(self->scope, encoding->count, sizeof *shares), total = 0;
    size_t size = probes.count * probes.outputs;
    double *before = ksv_alloc(scope, 2 * size, sizeof *before), *after = before + size;
    predict_exchanged(self, scope, &probes, 0, 0, before);
    size_t sources = 0;
    for (size_t k = 0, first = 0, end = 0; k < encoding->count; k++) {
        end += encoding->inputs[k].scale != 0;
        if (k + 1 < encoding->count && !ksv_begins_source(encoding, k + 1))
            continue;
        predict_exchanged(self, scope, &probes, first, end, after);
        for (size_t i = 0; i < size; i++) {
            double change = (after[i] - before[i]) * ksv_weight_of(&probes, i % probes.outputs);
            shares[sources] += change * change;
        }
        total += shares[sources++];
        first = end;
    }
    for (size_t i = 0; i < sources; i++)
        shares[i] /= total;
    return total > 0 ? shares : NULL;
}
