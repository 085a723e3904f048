#include "estimator/scores.h"

#include "prepare/keys.h"
#include "selection/calibrate.h"
#include "solvers/baselines.h"

enum { FORECASTS = 1 + KSV_BASELINES }; /* the model's, and then each baseline's */

struct ksv_scores {
    ksv_scope *scope;
    const ksv_scaling *scaling;
    size_t rows, width;
    ksv_errors errors[FORECASTS], *by_output; /* [forecast][output] */
    double *output_errors;
    /* Of a stream: */
    ksv_baselines *baselines; /* for each output, of its encoded target */
    double *guesses;          /* [baseline][output], scaled */
    double *sums, count;      /* of the raw targets so far */
    double *readings;         /* of a series: as its history, but each gap holds the value before */
    bool has_readings;
};

ksv_scores *ksv_scores_new(ksv_scope *scope, const ksv_scaling *scaling) {
    const ksv_schema *schema = scaling->schema;
    size_t width = ksv_answer_width(schema);
    ksv_scores *self = ksv_alloc(scope, 1, sizeof *self);
    *self =
        (ksv_scores){.scope = scope,
                     .scaling = scaling,
                     .width = width,
                     .by_output = ksv_alloc(scope, FORECASTS * schema->outputs, sizeof(ksv_errors)),
                     .output_errors = ksv_alloc(scope, 2 * width, sizeof(double)),
                     .guesses = ksv_alloc(scope, KSV_BASELINES * schema->outputs, sizeof(double)),
                     .sums = ksv_alloc(scope, schema->outputs, sizeof(double)),
                     .readings = ksv_alloc(scope, ksv_span_of(schema), sizeof(double))};
    return self;
}

/* `guesses` are those of the first so many baselines. */
static void add_row(ksv_scores *self, const double *values, const double *guesses, size_t baselines,
                    const ksv_samples *rows, size_t row) {
    size_t outputs = ksv_outputs(rows);
    for (size_t i = 0; i <= baselines; i++)
        ksv_errors_add_row(&self->errors[i], self->by_output + i * outputs, self->scaling,
                           i ? guesses + (i - 1) * outputs : values, ksv_targets(rows, row),
                           ksv_weight_of(rows, row));
    self->rows++;
}

static double error_of(const ksv_scores *self, size_t forecast) {
    const ksv_errors *errors = &self->errors[forecast];
    return self->scaling->schema->is_classification ? errors->wrong / errors->weight
                                                    : sqrt(errors->squares / errors->weight);
}

static void describe(const ksv_scores *self, size_t baseline, ksv_description *about) {
    size_t width = self->width;
    about->held_out_rows = self->rows;
    about->held_out_error = error_of(self, 0);
    about->trivial_error = error_of(self, 1 + baseline);
    if (width == 1)
        return;
    for (size_t k = 0; k < 2 * width; k++)
        self->output_errors[k] = sqrt(
            self->by_output[k < width ? k : baseline * width + k].squares / self->errors->weight);
    about->output_errors = self->output_errors;
    about->trivial_output_errors = self->output_errors + width;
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
                               : self->guesses,
                    1, &fold->rows, i);
    }
}

static ksv_held_out words_for(const ksv_fitting *fit, const ksv_structure *structure,
                              bool are_given) {
    ksv_structure_kind kind = structure ? structure->kind : KSV_RANDOM;
    const char *const *names = ksv_param_named(ksv_table_keys(), "validation")->choices;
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
    describe(self, 0, &own);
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

/* Returns a series' last value before this row, scaled, and then takes the row in. The history
 * serves only the first time, since its gaps may hold predictions. */
static double pass_reading(ksv_scores *self, const double *series, size_t row) {
    const ksv_schema *schema = self->scaling->schema;
    size_t span = ksv_span_of(schema), channels = ksv_channels(schema);
    for (size_t i = 0; i < span && !self->has_readings; i++)
        self->readings[i] = series[i * channels];
    self->has_readings = true;
    double value = series[(span + row) * channels], latest = self->readings[span - 1],
           last = self->readings[schema->inputs[schema->count - 1].offset];
    memmove(self->readings, self->readings + 1, (span - 1) * sizeof(double));
    self->readings[span - 1] = isnan(value) ? latest : value;
    return last - ksv_target_shift(self->scaling, 0);
}

/* Sets the guesses for a row, and then takes its targets in. The mean is of the raw targets. */
static void pass_targets(ksv_scores *self, const ksv_samples *rows, size_t row) {
    size_t outputs = ksv_outputs(rows);
    double weight = ksv_weight_of(rows, row);
    if (!self->baselines)
        self->baselines = ksv_alloc(self->scope, outputs, sizeof *self->baselines);
    for (size_t k = 0; k < outputs; k++) {
        ksv_baselines *own = &self->baselines[k];
        double guesses[KSV_BASELINES], shift = ksv_target_shift(self->scaling, k),
                                       target = ksv_targets(rows, row)[k];
        if (!own->slopes)
            *own = ksv_baselines_new(self->scope, rows->inputs);
        ksv_baselines_predict(own, ksv_row(rows, row), guesses);
        ksv_baselines_learn(own, ksv_row(rows, row), target + shift, weight);
        for (size_t i = 0; i < KSV_BASELINES; i++)
            self->guesses[i * outputs + k] = guesses[i] - shift;
        self->guesses[k] = ksv_scaled_target(self->scaling, k,
                                             self->count > 0 ? self->sums[k] / self->count : NAN);
        self->sums[k] += weight * ksv_raw_target(self->scaling, k, target);
    }
    self->count += weight;
}

static void describe_stream(const ksv_scores *self, size_t baselines, ksv_description *about) {
    const char *const names[] = {self->scaling->schema->is_classification ? "the commonest class"
                                                                          : "the mean",
                                 "the last value", "the output of a linear NLMS"};
    size_t best = 0;
    for (size_t i = 1; i < baselines; i++)
        best = error_of(self, 1 + i) < error_of(self, 1 + best) ? i : best;
    about->held_out_count = 0; /* those of a fit are out of date */
    about->baseline = names[best];
    describe(self, best, about);
}

/* Where a forecast is for several steps ahead, NLMS would see targets too soon. */
void ksv_score_stream(ksv_scores *self, size_t rows, const ksv_encoded *answered,
                      const double *values, const double *series, ksv_description *about) {
    const ksv_samples *samples = &answered->samples;
    size_t baselines = ksv_horizon_of(self->scaling->schema) > 1 ? KSV_NLMS : KSV_BASELINES;
    double *guesses = self->guesses;
    for (size_t row = 0, i = 0; row < rows; row++) {
        bool has_answer = i < samples->count && answered->rows[i] == row;
        double last = series ? pass_reading(self, series, row) : 0;
        if (has_answer && !isnan(*ksv_targets(samples, i))) {
            pass_targets(self, samples, i);
            if (series) {
                guesses[KSV_LATEST_TARGET] = last;
                guesses[KSV_MEAN_SO_FAR] = isnan(*guesses) ? last : *guesses;
            }
            if (!isnan(*guesses) && !isnan(last))
                add_row(self, values + i * ksv_outputs(samples), guesses, baselines, samples, i);
        }
        i += has_answer;
    }
    if (self->rows > 0)
        describe_stream(self, baselines, about);
}
