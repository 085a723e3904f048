#include "estimator/scores.h"

#include "prepare/keys.h"
#include "selection/calibrate.h"

struct ksv_scores {
    const ksv_scaling *scaling;
    size_t rows, width;
    ksv_errors own, baseline, *by_output; /* the model's for each output, and then the baseline's */
    double *output_errors;
    double *means, *sums, count; /* of a stream's targets so far: scaled, and raw */
    double *readings; /* of a series: as its history, but each gap holds the value before */
    bool has_readings;
};

ksv_scores *ksv_scores_new(ksv_scope *scope, const ksv_scaling *scaling) {
    const ksv_schema *schema = scaling->schema;
    size_t width = ksv_answer_width(schema);
    ksv_scores *self = ksv_alloc(scope, 1, sizeof *self);
    *self = (ksv_scores){.scaling = scaling,
                         .width = width,
                         .by_output = ksv_alloc(scope, 2 * schema->outputs, sizeof(ksv_errors)),
                         .output_errors = ksv_alloc(scope, 2 * width, sizeof(double)),
                         .means = ksv_alloc(scope, schema->outputs, sizeof(double)),
                         .sums = ksv_alloc(scope, schema->outputs, sizeof(double)),
                         .readings = ksv_alloc(scope, ksv_span_of(schema), sizeof(double))};
    return self;
}

static void add_row(ksv_scores *self, const double *values, const double *baseline,
                    const ksv_samples *rows, size_t row) {
    const double *targets = ksv_targets(rows, row), weight = ksv_weight_of(rows, row);
    ksv_errors_add_row(&self->own, self->by_output, self->scaling, values, targets, weight);
    ksv_errors_add_row(&self->baseline, self->by_output + self->width, self->scaling, baseline,
                       targets, weight);
    self->rows++;
}

static void describe(const ksv_scores *self, ksv_description *about) {
    if (self->rows == 0)
        return;
    about->held_out_rows = self->rows;
    double count = self->own.weight;
    bool has_classes = self->scaling->schema->is_classification;
    about->held_out_error = has_classes ? self->own.wrong / count : sqrt(self->own.squares / count);
    about->trivial_error =
        has_classes ? self->baseline.wrong / count : sqrt(self->baseline.squares / count);
    if (self->width == 1)
        return;
    for (size_t k = 0; k < 2 * self->width; k++)
        self->output_errors[k] = sqrt(self->by_output[k].squares / count);
    about->output_errors = self->output_errors;
    about->trivial_output_errors = self->output_errors + self->width;
}

/* The baseline of a derivative is 0. Only the user's own test rows count those. */
static void add_fold(ksv_scores *self, const ksv_series *series, const ksv_fold *fold,
                     bool has_derivatives) {
    for (size_t i = fold->first_test; i < fold->rows.count; i++) {
        double last = series ? ksv_last_value(series, &fold->rows, i) : 0;
        bool is_value = ksv_functional_of(&fold->rows, i) == KSV_VALUE;
        if (is_value || has_derivatives)
            add_row(self, fold->held.values + i * ksv_outputs(&fold->rows),
                    series     ? &last
                    : is_value ? fold->means
                               : self->means,
                    &fold->rows, i);
    }
}

static ksv_held_out words_for(const ksv_fitting *fit, const ksv_structure *structure,
                              bool are_given) {
    ksv_structure_kind kind = structure ? structure->kind : KSV_RANDOM;
    const ksv_component *keys = ksv_table_keys();
    const char *const *names = keys->params[ksv_param_index(keys, "validation")]->choices;
    if (kind != KSV_RANDOM)
        return (ksv_held_out){names[kind], .question = ksv_copy(fit->scope, structure->question)};
    if (!are_given && fit->train.functionals && fit->shuffle &&
        fit->shuffle->points < fit->shuffle->count)
        return (ksv_held_out){names[KSV_GROUPS], .question = KSV_FOR_A_NEW_RUN};
    return fit->is_in_time_order
               ? (ksv_held_out){names[KSV_LATEST], .question = "for the next values of the series"}
               : (ksv_held_out){names[kind], .question = "for a row like those of the table"};
}

/* Of the test rows of folds that were held out in one way. The greatest so far is also the
 * description's own. `are_given` by the user, and not by a selector. */
static void add_error(const ksv_fitting *fit, const ksv_fold *folds, size_t count, bool are_given,
                      ksv_description *about, ksv_diagnostics *kept) {
    const ksv_pipeline *pipeline = fit->pipeline;
    ksv_scores *self = ksv_scores_new(fit->scope, pipeline->scaling);
    ksv_description own = *about;
    for (size_t i = 0; i < count; i++)
        add_fold(self, fit->series, &folds[i], are_given);
    if (self->rows == 0)
        return;
    describe(self, &own);
    own.is_checked_by_folds = folds->has_own_choice;
    if (pipeline->schema->is_classification && ksv_has_probabilities(pipeline))
        ksv_score_probabilities(fit->brief, pipeline, folds, count, &own);
    if (about->held_out_count == 0 || own.held_out_error > about->held_out_error)
        *about = own;
    ksv_held_out *all = ksv_grow(fit->scope, (ksv_held_out *)about->held_out,
                                 about->held_out_count + 1, sizeof *all);
    ksv_held_out *last = &all[about->held_out_count++];
    *last = words_for(fit, folds->structure, are_given);
    last->rows = self->rows;
    last->error = own.held_out_error;
    last->trivial_error = own.trivial_error;
    about->held_out = all;
    ksv_keep_checked_rows(kept, fit, folds, count, about);
}

/* The user's own test rows take the place of folds of the same kind. */
void ksv_score_fit(const ksv_fitting *fit, const ksv_samples *scaled, const ksv_samples *test,
                   ksv_description *about, ksv_diagnostics *kept) {
    const ksv_pipeline *pipeline = fit->pipeline;
    ksv_fold given = {.structure = fit->structure};
    if (test->count > 0) {
        given.rows = ksv_whole_rows(fit->brief, scaled);
        given.rows.y = test->y;
        given.held.values = ksv_alloc(fit->brief, test->count, ksv_outputs(test) * sizeof(double));
        given.means = ksv_mean_targets(fit->brief, pipeline->scaling, &fit->train, NULL);
        ksv_pipeline_values_of_all(fit->brief, pipeline, test, given.held.values);
    }
    for (size_t kind = KSV_RANDOM, first = 0, end = 0; kind < KSV_STRUCTURES; kind++, first = end) {
        while (end < fit->fold_count && ksv_kind_of(&fit->folds[end]) == kind)
            end++;
        if (test->count > 0 && ksv_kind_of(&given) == kind)
            add_error(fit, &given, 1, true, about, kept);
        else if (fit->is_reported[kind] && end > first)
            add_error(fit, fit->folds + first, end - first, false, about, kept);
    }
    about->shares = fit->importances;
    ksv_keep_inputs(kept, fit);
}

/* The next two set the baseline, which is NaN at first, and then take the truth in. */

/* The history serves only the first time, since its gaps may hold predictions. */
static void pass_reading(ksv_scores *self, const double *series, size_t row) {
    const ksv_schema *schema = self->scaling->schema;
    size_t span = ksv_span_of(schema), channels = ksv_channels(schema);
    for (size_t i = 0; i < span && !self->has_readings; i++)
        self->readings[i] = series[i * channels];
    self->has_readings = true;
    double value = series[(span + row) * channels], latest = self->readings[span - 1];
    *self->means = self->readings[schema->inputs[schema->count - 1].offset] -
                   ksv_target_shift(self->scaling, 0);
    memmove(self->readings, self->readings + 1, (span - 1) * sizeof(double));
    self->readings[span - 1] = isnan(value) ? latest : value;
}

static void pass_targets(ksv_scores *self, const double *targets, double weight) {
    for (size_t k = 0; k < self->scaling->schema->outputs; k++) {
        self->means[k] = ksv_scaled_target(self->scaling, k,
                                           self->count > 0 ? self->sums[k] / self->count : NAN);
        self->sums[k] += weight * ksv_raw_target(self->scaling, k, targets[k]);
    }
    self->count += weight;
}

void ksv_score_stream(ksv_scores *self, size_t rows, const ksv_encoded *answered,
                      const double *values, const double *series, ksv_description *about) {
    const ksv_samples *samples = &answered->samples;
    for (size_t row = 0, i = 0; row < rows; row++) {
        bool has_answer = i < samples->count && answered->rows[i] == row;
        const double *targets =
            has_answer && !isnan(*ksv_targets(samples, i)) ? ksv_targets(samples, i) : NULL;
        if (series)
            pass_reading(self, series, row);
        else if (targets)
            pass_targets(self, targets, ksv_weight_of(samples, i));
        if (targets && !isnan(*self->means))
            add_row(self, values + i * ksv_outputs(samples), self->means, samples, i);
        i += has_answer;
    }
    about->held_out_count =
        self->rows > 0 ? 0 : about->held_out_count; /* those of a fit are out of date */
    describe(self, about);
}
