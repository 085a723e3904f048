#include "pipeline/answers.h"

enum {
    MOST_PROBES = 1024,
    USED_PROBES = 256,
    LEAST_PROBES = 4,
    TERMS_IN_PATCHES = 2500 /* for a row */
};
#define PROBING_WORK 2e9 /* inputs of kernel values */

/* By systematic resampling, so that each row comes as often as its weight says. */
ksv_samples ksv_rows_to_probe(ksv_scope *scope, const ksv_samples *train) {
    size_t rows[MOST_PROBES], count = 0, wanted = ksv_min(train->count, MOST_PROBES);
    double unit = ksv_total_weight(train) / (double)wanted, passed = 0;
    for (size_t i = 0; i < train->count; i++)
        for (passed += ksv_weight_of(train, i); count < wanted && (double)count * unit < passed;)
            rows[count++] = i;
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

/* The sums and then the values, with each row's inputs from `first` to before `end` taken from the
 * next row. */
static void predict_exchanged(ksv_scope *parent, const ksv_pipeline *self,
                              const ksv_samples *probes, size_t first, size_t end, double *values) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_samples rows = ksv_pick_rows(scope, probes, NULL, probes->count);
    for (size_t i = 0; i < rows.count; i++)
        memcpy(ksv_row(&rows, i) + first, ksv_row(probes, (i + 1) % rows.count) + first,
               (end - first) * sizeof(double));
    rows = ksv_pipeline_prepare(scope, self, ksv_after_scaling(self), rows, NULL);
    size_t size = rows.count * rows.outputs;
    ksv_pipeline_sums(scope, self, &rows, values);
    ksv_pipeline_unwarp(self, memcpy(values + size, values, size * sizeof *values), rows.count, 0);
    ksv_scope_free(scope);
}

const double *ksv_importances(ksv_scope *scope, const ksv_pipeline *self, ksv_samples probes) {
    const ksv_schema *schema = self->schema;
    const ksv_widths *widths = self->calibration.widths;
    const ksv_learner *learner = ksv_learner_of(self);
    size_t terms = learner->model.patches ? TERMS_IN_PATCHES : ksv_learner_size(learner);
    double inputs = (double)probes.inputs, affordable = PROBING_WORK / inputs /
                                                        (inputs + (double)probes.outputs) /
                                                        (double)(terms + KSV_PANEL);
    if (affordable < LEAST_PROBES)
        return NULL;
    probes.count = (size_t)fmin((double)ksv_min(probes.count, USED_PROBES), affordable);
    double *importances = ksv_alloc(scope, schema->count, sizeof *importances), total = 0;
    size_t size = probes.count * probes.outputs, sources = 0;
    double *before = ksv_alloc(scope, 4 * size, sizeof *before), *after = before + 2 * size;
    predict_exchanged(scope, self, &probes, 0, 0, before);
    for (size_t k = 0, first = 0, end = 0; k < schema->count; k++) {
        end += self->scaling->scale[k] != 0;
        if (k + 1 < schema->count && !ksv_begins_source(schema, k + 1))
            continue;
        predict_exchanged(scope, self, &probes, first, end, after);
        for (size_t i = 0; i < size; i++) {
            double change = (after[size + i] - before[size + i]) *
                            ksv_output_weight(&probes, i % probes.outputs);
            importances[sources] += change * change;
        }
        for (size_t i = 0; i < size && widths; i++)
            widths->gaps[k * probes.outputs + i % probes.outputs] +=
                (after[i] - before[i]) * (after[i] - before[i]) / 2 / (double)probes.count;
        total += importances[sources++];
        first = end;
    }
    ksv_release(before);
    for (size_t i = 0; i < sources; i++)
        importances[i] /= total;
    return total > 0 ? importances : NULL;
}
