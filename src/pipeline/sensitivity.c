#include "pipeline/sensitivity.h"

#include "pipeline/answers.h"

enum { DRAWN_CELLS = 1 << 20, DRAWN_ROWS = 2048, AVERAGED_ROWS = 128 };

static double drawn_value(const ksv_scaling *scaling, size_t k, double share) {
    const ksv_input *input = &scaling->schema->inputs[k];
    if (ksv_has_levels(input))
        return floor(share * (double)ksv_levels_of(scaling->schema, input).count);
    if (input->kind == KSV_HASH_BIT)
        return NAN; /* its levels are not known */
    if (input->kind != KSV_NUMBER && input->kind != KSV_TIME)
        return input->period * (input->kind == KSV_SINE       ? share
                                : input->kind == KSV_SPHERE_X ? share - 0.5
                                                              : (share - 0.5) / 2);
    double value = scaling->least[k] <= scaling->greatest[k]
                       ? scaling->least[k] + share * (scaling->greatest[k] - scaling->least[k])
                       : scaling->mean[k] + sqrt(12) * (share - 0.5) * scaling->scale[k];
    return input->is_logged ? ksv_exp(value) : input->kind == KSV_TIME ? value * KSV_DAY : value;
}

ksv_probing ksv_probing_of(ksv_scope *scope, const ksv_pipeline *pipeline, ksv_samples sample,
                           size_t most_responses) {
    const ksv_schema *schema = pipeline->schema;
    ksv_probing self = {
        scope, pipeline, sample,
        ksv_min(most_responses, schema->is_classification ? schema->classes : schema->outputs)};
    if (sample.count > 0)
        return self;
    self.sample =
        ksv_samples_new(scope, ksv_min(DRAWN_ROWS, DRAWN_CELLS / sample.inputs), sample.inputs);
    ksv_random random = ksv_random_stream((ksv_seed){0}, KSV_FOR_TESTING, 0);
    for (size_t i = 0, at = 0; i < self.sample.count; i++)
        for (size_t k = 0; k < schema->count; k++)
            if (ksv_begins_source(schema, k))
                self.sample.x[at++] = drawn_value(pipeline->scaling, k, ksv_uniform(&random));
    return self;
}

/* Without probabilities, the predicted class has 1. */
double *ksv_responses(const ksv_probing *self, const ksv_samples *raw, double *deviations) {
    const ksv_schema *schema = self->pipeline->schema;
    size_t outputs = schema->outputs, classes = schema->classes;
    double *out = ksv_alloc(self->scope, raw->count, self->width * sizeof *out);
    ksv_scope *scope = ksv_scope_child(self->scope);
    ksv_samples rows = ksv_samples_of(scope, raw->count, schema->count, outputs);
    for (size_t i = 0; i < raw->count; i++)
        ksv_encode_raw(schema, ksv_row(raw, i), ksv_row(&rows, i));
    ksv_answers wanted = {.values = ksv_alloc(scope, raw->count, outputs * sizeof(double))};
    if (deviations)
        wanted.deviations = ksv_alloc(scope, raw->count, outputs * sizeof(double));
    if (classes && ksv_has_probabilities(self->pipeline))
        wanted.probabilities = ksv_alloc(scope, raw->count, classes * sizeof(double));
    ksv_pipeline_answer(scope, self->pipeline, rows, &wanted);
    for (size_t i = 0, at = 0; i < raw->count; i++)
        for (size_t k = 0; k < self->width; k++, at++) {
            const double *values = wanted.values + i * outputs;
            out[at] = wanted.probabilities ? wanted.probabilities[i * classes + k]
                      : classes            ? (double)(ksv_class_of(values, outputs) == k)
                                           : values[k];
            if (deviations)
                deviations[at] = wanted.deviations[i * outputs + k];
        }
    ksv_scope_free(scope);
    return out;
}

static ksv_samples independent_rows(const ksv_probing *self, size_t count, size_t index) {
    ksv_samples rows = ksv_samples_new(self->scope, count, self->sample.inputs);
    ksv_random random = ksv_random_stream((ksv_seed){0}, KSV_FOR_TESTING, 1 + index);
    for (size_t i = 0; i < count * rows.inputs; i++)
        rows.x[i] =
            ksv_row(&self->sample, ksv_random_below(&random, self->sample.count))[i % rows.inputs];
    return rows;
}

static void exchange(const ksv_samples *a, const ksv_samples *b, size_t input) {
    for (size_t at = input; at < a->count * a->inputs; at += a->inputs) {
        double held = a->x[at];
        a->x[at] = b->x[at];
        b->x[at] = held;
    }
}

/* With f from the rows A, g from the rows B, and h from A with the input of B: the first index is
 * the mean of (g − mean)(h − f), after Saltelli, and the total that of (h − f)²/2, after Jansen. */
ksv_sobol ksv_sobol_indices(const ksv_probing *self, const size_t *inputs, size_t count,
                            size_t draws) {
    size_t width = self->width, size = draws * width;
    ksv_samples a = independent_rows(self, draws, 0), b = independent_rows(self, draws, 1);
    const double *f = ksv_responses(self, &a, NULL), *g = ksv_responses(self, &b, NULL);
    ksv_sobol found = {ksv_alloc(self->scope, width, sizeof(double)),
                       ksv_alloc(self->scope, count, width * sizeof(double)),
                       ksv_alloc(self->scope, count, width * sizeof(double))};
    ksv_moments *moments = ksv_alloc(self->scope, width, sizeof *moments);
    for (size_t i = 0; i < 2 * size; i++)
        ksv_moments_add(&moments[i % width], i < size ? f[i] : g[i - size], 1);
    for (size_t k = 0; k < width; k++)
        found.variances[k] = moments[k].squares / moments[k].weight;
    for (size_t j = 0; j < count; j++) {
        exchange(&a, &b, inputs[j]);
        double *h = ksv_responses(self, &a, NULL);
        exchange(&a, &b, inputs[j]);
        for (size_t i = 0; i < size; i++) {
            size_t k = i % width;
            double change =
                found.variances[k] > 0 ? (h[i] - f[i]) / found.variances[k] / (double)draws : 0;
            found.first[j * width + k] += change * (g[i] - moments[k].mean);
            found.total[j * width + k] += change * (h[i] - f[i]) / 2;
        }
        ksv_release(h);
    }
    return found;
}

double *ksv_partial_dependence(const ksv_probing *self, size_t input, const double *values,
                               size_t count) {
    size_t each = ksv_min(AVERAGED_ROWS, self->sample.count), width = self->width;
    ksv_samples rows = ksv_samples_new(self->scope, count * each, self->sample.inputs);
    for (size_t i = 0; i < rows.count; i++) {
        memcpy(ksv_row(&rows, i), ksv_row(&self->sample, i % each), rows.inputs * sizeof(double));
        ksv_row(&rows, i)[input] = values[i / each];
    }
    const double *responses = ksv_responses(self, &rows, NULL);
    double *means = ksv_alloc(self->scope, count, width * sizeof *means);
    for (size_t i = 0; i < rows.count * width; i++)
        means[i / width / each * width + i % width] += responses[i] / (double)each;
    ksv_release(rows.x);
    return means;
}
