#include "estimator/diagnostics.h"

#include "numeric/select.h"
#include "pipeline/sum.h"
#include "selection/calibrate.h"
#include "solvers/state.h"

enum {
    MOST_CHECKED = 1000, /* rows of each kind */
    MOST_CELLS = 1 << 14,
    MOST_MEASURED = 256, /* inputs */
    MEASURED_ROWS = 15,
    ERROR_FIELDS = 3
};

static size_t raw_inputs(const ksv_schema *schema) {
    size_t count = 1;
    for (size_t k = 1; k < schema->count; k++)
        count += ksv_begins_source(schema, k);
    return count;
}

static void put_numbers(const ksv_fitting *fit, const ksv_fold *fold, size_t row, double *out) {
    const ksv_scaling *scaling = fit->pipeline->scaling;
    for (size_t k = 0, outputs = scaling->schema->outputs; k < outputs; k++) {
        *out++ = ksv_raw_target(scaling, k, ksv_targets(&fold->rows, row)[k]);
        *out++ = ksv_raw_target(scaling, k, fold->held.values[row * outputs + k]);
        *out++ = ksv_level_needed(fit->brief, fit, fold, row, k);
    }
}

void ksv_keep_checked_rows(ksv_diagnostics *self, const ksv_fitting *fit, const ksv_fold *folds,
                           size_t count, const ksv_description *about) {
    const ksv_schema *schema = fit->pipeline->schema;
    size_t width = ksv_checked_width(schema), seen = 0,
           all = about->held_out[about->held_out_count - 1].rows,
           step = ksv_max(1, ksv_ceil_div(all, ksv_min(MOST_CHECKED, MOST_CELLS / width)));
    if (schema->is_classification && !ksv_has_probabilities(fit->pipeline))
        return;
    for (const ksv_fold *fold = folds; fold < folds + count; fold++) {
        size_t outputs = schema->outputs;
        double *p = ksv_alloc(fit->brief, fold->rows.count, schema->classes * sizeof *p);
        if (schema->is_classification)
            ksv_pipeline_probabilities(fit->brief, fit->pipeline, fold->held.values,
                                       fold->rows.count, p);
        for (size_t i = fold->first_test; i < fold->rows.count; i++) {
            if (ksv_functional_of(&fold->rows, i) != KSV_VALUE || seen++ % step != 0)
                continue;
            double *rows = ksv_grow(fit->scope, self->checked, (self->checked_rows + 1) * width,
                                    sizeof *rows),
                   *own = rows + self->checked_rows++ * width;
            self->checked = rows;
            *own++ = (double)(about->held_out_count - 1);
            if (schema->is_classification) {
                *own++ = (double)ksv_class_of(ksv_targets(&fold->rows, i), outputs);
                memcpy(own, p + i * schema->classes, schema->classes * sizeof *p);
            } else {
                put_numbers(fit, fold, i, own);
            }
        }
    }
}

static ksv_samples as_the_kernel_sees(ksv_scope *scope, const ksv_pipeline *pipeline,
                                      ksv_samples scaled) {
    return ksv_rows_of_first_learner(
        scope, &pipeline->predictor,
        ksv_pipeline_prepare(scope, pipeline, ksv_after_scaling(pipeline), scaled, NULL));
}

/* The change of encoded input k that moves a row by sigma, as the median over some rows. `place` is
 * that input's among the scaled ones. */
static double length_scale(ksv_scope *parent, const ksv_fitting *fit, size_t k, size_t place) {
    const double step = 1e-6;
    const ksv_pipeline *pipeline = fit->pipeline;
    const ksv_scaling *scaling = pipeline->scaling;
    const ksv_input *input = &pipeline->schema->inputs[k];
    ksv_scope *scope = ksv_scope_child(parent);
    size_t count = ksv_min(MEASURED_ROWS, fit->probes.count);
    ksv_samples moved = ksv_pick_rows(scope, &fit->probes, NULL, count),
                before = as_the_kernel_sees(scope, pipeline, ksv_slice(&fit->probes, 0, count));
    for (size_t i = 0; i < count; i++)
        ksv_row(&moved, i)[place] += step;
    moved = as_the_kernel_sees(scope, pipeline, moved);
    double lengths[MEASURED_ROWS];
    for (size_t i = 0; i < count; i++) {
        double square = 0,
               encoded = ksv_row(&fit->probes, i)[place] * scaling->scale[k] + scaling->shift[k];
        for (size_t j = i * moved.inputs; j < (i + 1) * moved.inputs; j++)
            square += (moved.x[j] - before.x[j]) * (moved.x[j] - before.x[j]);
        lengths[i] = ksv_learner_of(pipeline)->model.kernel.sigma * step / sqrt(square) *
                     scaling->scale[k] *
                     (input->is_logged          ? ksv_exp(encoded)
                      : input->kind == KSV_TIME ? KSV_DAY
                                                : 1);
    }
    ksv_scope_free(scope);
    return ksv_select(lengths, count, count / 2);
}

/* A number, or a time without cycles. */
static bool lies_on_a_line(const ksv_schema *schema, size_t k) {
    return schema->inputs[k].kind == KSV_NUMBER ||
           (schema->inputs[k].kind == KSV_TIME &&
            (k + 1 == schema->count || ksv_begins_source(schema, k + 1) ||
             schema->inputs[k + 1].kind == KSV_GAP));
}

void ksv_keep_inputs(ksv_diagnostics *self, const ksv_fitting *fit) {
    const ksv_scaling *scaling = fit->pipeline->scaling;
    const ksv_schema *schema = scaling->schema;
    size_t inputs = raw_inputs(schema);
    if (fit->probes.count == 0)
        return;
    self->sample_rows = ksv_min(fit->probes.count, MOST_CELLS / inputs);
    double *sample = ksv_alloc(fit->scope, self->sample_rows, inputs * sizeof *sample),
           *lengths = ksv_alloc(fit->scope, inputs, sizeof *lengths),
           *x = ksv_alloc(fit->brief, schema->count, sizeof *x);
    self->sample = sample;
    for (size_t i = 0; i < self->sample_rows; i++) {
        ksv_unscale(scaling, ksv_row(&fit->probes, i), x);
        for (size_t k = 0; k < schema->count; k++)
            if (ksv_begins_source(schema, k))
                *sample++ = ksv_raw_value(schema, k, x);
    }
    if (ksv_learner_size(ksv_learner_of(fit->pipeline)) == 0 || schema->count > MOST_MEASURED)
        return;
    self->length_scales = lengths;
    for (size_t k = 0, place = 0; k < schema->count; place += scaling->scale[k++] != 0)
        if (ksv_begins_source(schema, k))
            *lengths++ = scaling->scale[k] != 0 && lies_on_a_line(schema, k)
                             ? length_scale(fit->brief, fit, k, place)
                             : NAN;
}

/* Rows of that width, which are left out if there are none. */
static void serialise_rows(const ksv_archive *archive, const char *name, double **values,
                           size_t *count, size_t width) {
    if (archive->get) {
        ksv_entry found = ksv_find(archive, (ksv_entry){.name = name});
        *count = found.values ? found.count / width : 0;
    }
    if (*count > 0)
        ksv_serialise_vector(archive, name, values, *count * width);
}

static void serialise_errors(ksv_description *about, const ksv_archive *archive) {
    ksv_entry words = {"splits", KSV_TEXTS, .count = 2 * about->held_out_count,
                       .axes = {"split_word"}};
    const char **texts = ksv_alloc(archive->scope, words.count, sizeof *texts);
    double *own = ksv_alloc(archive->scope, about->held_out_count, ERROR_FIELDS * sizeof *own);
    for (size_t i = 0; i < about->held_out_count; i++) {
        const ksv_held_out *split = &about->held_out[i];
        memcpy(texts + 2 * i, (const char *[]){split->name, split->question}, 2 * sizeof *texts);
        memcpy(own + ERROR_FIELDS * i,
               (double[]){(double)split->rows, split->error, split->trivial_error},
               ERROR_FIELDS * sizeof *own);
    }
    double *numbers = archive->put ? own : NULL;
    serialise_rows(archive, "split_errors", &numbers, &about->held_out_count, ERROR_FIELDS);
    words.values = texts;
    if (about->held_out_count > 0 && archive->put) {
        ksv_put_axis(archive, "split_word", words.count);
        ksv_put(archive, words);
    }
    if (about->held_out_count == 0 || archive->put)
        return;
    words.count = 2 * about->held_out_count;
    const char *const *stored = ksv_get(archive, words).values;
    ksv_held_out *splits = ksv_alloc(archive->owner, about->held_out_count, sizeof *splits);
    for (size_t i = 0; i < about->held_out_count; i++, numbers += ERROR_FIELDS)
        splits[i] = (ksv_held_out){
            ksv_copy(archive->owner, stored[2 * i]), ksv_copy(archive->owner, stored[2 * i + 1]),
            ksv_as_count(archive, "split_errors", numbers[0], 0x1p53), numbers[1], numbers[2]};
    about->held_out = splits;
}

void ksv_diagnostics_serialise(ksv_diagnostics *self, ksv_description *about,
                               const ksv_schema *schema, const ksv_archive *archive) {
    ksv_archive group = ksv_archive_group(archive, "diagnostics");
    size_t inputs = raw_inputs(schema);
    serialise_errors(about, &group);
    serialise_rows(&group, "checked", &self->checked, &self->checked_rows,
                   ksv_checked_width(schema));
    serialise_rows(&group, "sample", &self->sample, &self->sample_rows, inputs);
    serialise_rows(&group, "importances", (double **)&about->shares,
                   &(size_t){about->shares != NULL}, inputs);
    serialise_rows(&group, "length_scales", &self->length_scales,
                   &(size_t){self->length_scales != NULL}, inputs);
}
