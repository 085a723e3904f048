/* The public call that gives all that a model's report shows. */
#include "base/json.h"
#include "estimator/call.h"
#include "numeric/select.h"
#include "pipeline/sensitivity.h"

#include <stdlib.h>

enum {
    MOST_RESPONSES = 7,
    MAIN_INPUTS = 12,
    MOST_SCREENED = 2000,
    SCREENING_DRAWS = 32,
    DRAWS = 8192,
    DRAWN_CELLS = 1 << 22,
    EFFECT_POINTS = 33,
    SHOWN_LEVELS = 12,
    MAP_POINTS = 64 /* a side */
};

typedef struct {
    const ksv_estimator *estimator;
    char **text;
    ksv_buffer out;
    ksv_probing probing;
    size_t main[MAIN_INPUTS], count; /* inputs, from the one that matters most */
} inspection;

/* By their importances, or else by a rough total index. */
static void choose_inputs(inspection *self) {
    const ksv_description *about = &self->estimator->description;
    size_t count = about->shares ? about->inputs : ksv_min(about->inputs, MOST_SCREENED),
           *all = ksv_alloc(self->out.scope, count, sizeof *all);
    double *scores = ksv_alloc(self->out.scope, count, sizeof *scores);
    for (size_t k = 0; k < count; k++)
        scores[all[k] = k] = about->shares ? about->shares[k] : 0;
    const double *totals =
        about->shares ? NULL : ksv_sobol_indices(&self->probing, all, count, SCREENING_DRAWS).total;
    for (size_t i = 0; totals && i < count * self->probing.width; i++)
        scores[i / self->probing.width] += totals[i];
    size_t known = count;
    for (size_t k = 0; k < count; k++) {
        ksv_input_description own = ksv_describe_input(self->estimator, k);
        if (own.type == KSV_CATEGORY_INPUT &&
            own.levels == 0) { /* a hash, which cannot be probed */
            scores[k] = -INFINITY;
            known--;
        }
    }
    for (; self->count < ksv_min(known, MAIN_INPUTS); self->count++) {
        size_t best = 0;
        for (size_t k = 0; k < count; k++)
            best = scores[k] > scores[best] ? k : best;
        scores[self->main[self->count] = best] = -INFINITY;
    }
}

/* The sample's values of an input, in order, without its gaps. */
static double *sorted_values(const inspection *self, size_t input, size_t *count) {
    const ksv_samples *sample = &self->probing.sample;
    double *values = ksv_alloc(self->out.scope, sample->count + 1, sizeof *values);
    for (size_t i = *count = 0; i < sample->count; i++)
        if (!isnan(ksv_row(sample, i)[input]))
            values[(*count)++] = ksv_row(sample, i)[input];
    *count = ksv_max(*count, 1);
    ksv_sort(values, *count);
    return values;
}

/* Over all but the farthest hundredth of the sample, on each side. */
static void spread_evenly(const inspection *self, size_t input, double *out, size_t points) {
    size_t count;
    const double *values = sorted_values(self, input, &count);
    double low = values[count / 100], high = values[count - 1 - count / 100];
    for (size_t i = 0; i < points; i++)
        out[i] = low + (high - low) * (double)i / (double)(points - 1);
}

/* The commonest first. Returns their count. */
static size_t common_levels(const inspection *self, size_t input, double *out) {
    size_t count, found = 0, levels = ksv_describe_input(self->estimator, input).levels,
                  *sizes = ksv_alloc(self->out.scope, levels, sizeof *sizes);
    const double *values = sorted_values(self, input, &count);
    for (size_t i = 0; i < count; i++)
        sizes[ksv_min((size_t)fmax(values[i], 0), levels - 1)]++;
    for (; found < SHOWN_LEVELS; found++) {
        size_t best = 0;
        for (size_t level = 0; level < levels; level++)
            best = sizes[level] > sizes[best] ? level : best;
        if (sizes[best] == 0)
            break;
        sizes[best] = 0;
        out[found] = (double)best;
    }
    return found;
}

static void put_effect(inspection *self, size_t input, bool has_levels) {
    double values[EFFECT_POINTS];
    size_t count = has_levels ? common_levels(self, input, values) : EFFECT_POINTS;
    if (has_levels) {
        ksv_json_open(&self->out, "levels", '[');
        for (size_t i = 0; i < count; i++)
            ksv_json_text(&self->out, NULL,
                          ksv_cell_text(self->out.scope,
                                        ksv_level_of(self->estimator, input, (size_t)values[i])));
        ksv_json_close(&self->out, ']');
    } else {
        spread_evenly(self, input, values, count);
        ksv_json_numbers(&self->out, "values", values, count);
    }
    ksv_json_numbers(&self->out, "effect",
                     ksv_partial_dependence(&self->probing, input, values, count),
                     count * self->probing.width);
}

static void put_inputs(inspection *self) {
    static const char *const types[] = {"number", "time", "category"};
    const ksv_description *about = &self->estimator->description;
    const double *lengths = self->estimator->diagnostics.length_scales;
    size_t width = self->probing.width;
    ksv_sobol sobol = ksv_sobol_indices(&self->probing, self->main, self->count,
                                        ksv_min(DRAWS, DRAWN_CELLS / about->inputs));
    ksv_json_numbers(&self->out, "variances", sobol.variances, width);
    ksv_json_open(&self->out, "main_inputs", '[');
    for (size_t j = 0; j < self->count; j++) {
        size_t input = self->main[j];
        ksv_input_description own = ksv_describe_input(self->estimator, input);
        ksv_json_open(&self->out, NULL, '{');
        ksv_json_text(&self->out, "name", about->input_names[input]);
        ksv_json_text(&self->out, "type", types[own.type]);
        ksv_json_number(&self->out, "range", own.greatest - own.least);
        ksv_json_number(&self->out, "importance", about->shares ? about->shares[input] : NAN);
        ksv_json_number(&self->out, "length_scale", lengths ? lengths[input] : NAN);
        ksv_json_numbers(&self->out, "sobol_first", sobol.first + j * width, width);
        ksv_json_numbers(&self->out, "sobol_total", sobol.total + j * width, width);
        put_effect(self, input, own.type == KSV_CATEGORY_INPUT);
        ksv_json_close(&self->out, '}');
    }
    ksv_json_close(&self->out, ']');
}

/* Each input at its median or its commonest level. */
static ksv_samples typical_rows(const inspection *self, size_t count) {
    ksv_samples rows = ksv_samples_new(self->out.scope, count, self->probing.sample.inputs);
    for (size_t input = 0, size; input < rows.inputs; input++) {
        double levels[SHOWN_LEVELS], *values = sorted_values(self, input, &size);
        bool has_levels = self->estimator->description.text_inputs > 0 &&
                          ksv_describe_input(self->estimator, input).levels > 0 &&
                          common_levels(self, input, levels) > 0;
        for (size_t i = 0; i < count; i++)
            ksv_row(&rows, i)[input] = has_levels ? *levels : values[size / 2];
        ksv_release(values);
    }
    return rows;
}

/* Over the two main inputs that are not categories, in the order of the table. */
static void put_map(inspection *self) {
    const ksv_pipeline *pipeline = self->estimator->pipeline;
    size_t inputs[2], count = 0, size = (size_t)MAP_POINTS * MAP_POINTS;
    for (size_t j = 0; j < self->count && count < 2; j++)
        if (ksv_describe_input(self->estimator, self->main[j]).type != KSV_CATEGORY_INPUT)
            inputs[count++] = self->main[j];
    if (count < 2 || self->probing.sample.inputs > MOST_SCREENED)
        return;
    ksv_samples rows = typical_rows(self, size);
    ksv_json_open(&self->out, "map", '{');
    for (size_t axis = 0; axis < 2; axis++) {
        size_t input = (axis ? ksv_max : ksv_min)(inputs[0], inputs[1]);
        double values[MAP_POINTS];
        spread_evenly(self, input, values, MAP_POINTS);
        for (size_t i = 0; i < size; i++)
            ksv_row(&rows, i)[input] = values[axis ? i / MAP_POINTS : i % MAP_POINTS];
        ksv_json_text(&self->out, axis ? "y_name" : "x_name",
                      self->estimator->description.input_names[input]);
        ksv_json_numbers(&self->out, axis ? "y" : "x", values, MAP_POINTS);
    }
    bool has_bars = !pipeline->schema->is_classification &&
                    ksv_learner_of(pipeline)->type->has_power && pipeline->predictor.type->spread;
    size *= self->probing.width;
    double *deviations = has_bars ? ksv_alloc(self->out.scope, size, sizeof *deviations) : NULL;
    ksv_json_numbers(&self->out, "values", ksv_responses(&self->probing, &rows, deviations), size);
    ksv_json_numbers(&self->out, "deviations", deviations, has_bars ? size : 0);
    ksv_json_close(&self->out, '}');
}

static void put_errors(inspection *self) {
    const ksv_description *about = &self->estimator->description;
    const ksv_diagnostics *kept = &self->estimator->diagnostics;
    const ksv_held_out only = {"held out", "on the rows that were held out", about->held_out_rows,
                               about->held_out_error, about->trivial_error};
    ksv_json_open(&self->out, "errors", '[');
    for (size_t i = 0; i < ksv_max(about->held_out_count, only.rows > 0); i++) {
        const ksv_held_out *own = about->held_out_count ? &about->held_out[i] : &only;
        ksv_json_open(&self->out, NULL, '{');
        ksv_json_text(&self->out, "name", own->name);
        ksv_json_text(&self->out, "question", own->question);
        ksv_json_number(&self->out, "rows", (double)own->rows);
        ksv_json_number(&self->out, "error", own->error);
        ksv_json_number(&self->out, "baseline", own->trivial_error);
        ksv_json_close(&self->out, '}');
    }
    ksv_json_close(&self->out, ']');
    ksv_json_numbers(&self->out, "held_out_rows", kept->checked,
                     about->held_out_count
                         ? kept->checked_rows * ksv_checked_width(self->estimator->pipeline->schema)
                         : 0);
}

static void inspect(ksv_scope *scope, void *context) {
    inspection *self = context;
    const ksv_estimator *estimator = self->estimator;
    const ksv_description *about = &estimator->description;
    if (!estimator->pipeline)
        ksv_fail(scope, KSV_BAD_INPUT, "the estimator has seen no rows, so there is no model");
    ksv_allow_threads(scope, estimator->request.helpers + 1);
    ksv_samples sample = {estimator->diagnostics.sample_rows, about->inputs,
                          .x = estimator->diagnostics.sample};
    self->probing = ksv_probing_of(scope, estimator->pipeline, sample, MOST_RESPONSES);
    self->out = ksv_buffer_new(scope);
    ksv_json_open(&self->out, NULL, '{');
    ksv_json_text(&self->out, "learner", about->learner->name);
    ksv_json_text(&self->out, "choice", about->choice);
    ksv_json_number(&self->out, "inputs", (double)about->inputs);
    ksv_json_number(&self->out, "sample_rows", (double)sample.count);
    ksv_json_number(
        &self->out, "training_rows",
        (double)(about->is_stream ? ksv_summarise(estimator).steps : about->training_rows));
    for (size_t list = 0; list < 2; list++) {
        ksv_json_open(&self->out, list ? "classes" : "outputs", '[');
        for (size_t k = 0; k < (list ? about->classes : about->outputs); k++)
            ksv_json_text(&self->out, NULL,
                          list ? ksv_cell_text(scope, about->labels[k]) : about->output_names[k]);
        ksv_json_close(&self->out, ']');
    }
    put_errors(self);
    choose_inputs(self);
    put_inputs(self);
    put_map(self);
    ksv_json_close(&self->out, '}');
    if (!(*self->text = strdup(self->out.data)))
        ksv_fail(scope, KSV_FAILED, "out of memory");
}

ksv_status ksv_inspect(const ksv_estimator *estimator, char **json, ksv_error *error) {
    *json = NULL;
    return ksv_call(NULL, inspect, &(inspection){.estimator = estimator, .text = json}, error);
}
