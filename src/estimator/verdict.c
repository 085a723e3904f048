#include "estimator/verdict.h"

#include "estimator/quality.h"

enum { MOST_PROBES = 256, LEAST_PROBES = 4 };
#define PROBING_WORK 2e9 /* inputs of kernel values */

void ksv_tally_row(ksv_estimator *self, double value, double trivial, double target) {
    ksv_description *about = &self->description;
    const ksv_encoding *encoding = self->encoding;
    ksv_tally *tally = &self->tally;
    target = ksv_scored_value(encoding, target);
    ksv_errors_add(&tally->own, ksv_scored_value(encoding, value), target);
    ksv_errors_add(&tally->trivial, trivial, target);
    double count = (double)(about->held_out_rows = ++tally->rows);
    about->held_out_error =
        encoding->is_classification ? tally->own.wrong / count : sqrt(tally->own.squares / count);
    about->trivial_error = encoding->is_classification ? tally->trivial.wrong / count
                                                       : sqrt(tally->trivial.squares / count);
}

void ksv_tally_test(ksv_estimator *self, ksv_scope *scope, ksv_samples test,
                    const ksv_samples *train, const ksv_start *how) {
    ksv_samples scaled = test;
    scaled.inputs = train->inputs;
    ksv_estimator_prepare(self, scope, &test);
    double *values = ksv_alloc(scope, test.count, sizeof *values),
           mean = ksv_mean_target(self->encoding, train, how->is_wild);
    ksv_model_predict(&self->learner->model, &test, values);
    for (size_t i = 0; i < test.count; i++) {
        double trivial =
            how->series ? ksv_scored_value(self->encoding, ksv_last_value(how->series, &scaled, i))
                        : mean;
        ksv_tally_row(self, values[i], ksv_functional_of(&test, i) == KSV_VALUE ? trivial : 0,
                      test.y[i]);
    }
}

void ksv_tally_check(ksv_estimator *self, const ksv_check *check) {
    for (size_t i = 0; i < check->count; i++)
        if (!isnan(check->targets[i]))
            ksv_tally_row(self, check->values[i], check->trivial[i], check->targets[i]);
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
    ksv_samples rows = ksv_samples_new(scope, probes->count, probes->inputs);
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
           affordable =
               PROBING_WORK / inputs / inputs / (double)(self->learner->model.count + KSV_PANEL);
    if (affordable < LEAST_PROBES)
        return NULL;
    probes.count = (size_t)fmin((double)probes.count, affordable);
    double *shares = ksv_alloc(self->scope, encoding->count, sizeof *shares), total = 0;
    double *before = ksv_alloc(scope, 2 * probes.count, sizeof *before),
           *after = before + probes.count;
    predict_exchanged(self, scope, &probes, 0, 0, before);
    size_t sources = 0;
    for (size_t k = 0, first = 0, end = 0; k < encoding->count; k++) {
        end += encoding->inputs[k].scale != 0;
        if (k + 1 < encoding->count && !ksv_begins_source(encoding, k + 1))
            continue;
        predict_exchanged(self, scope, &probes, first, end, after);
        total += shares[sources++] =
            ksv_errors_of(self->learner->model.kernel.loops, after, before, probes.count).squares;
        first = end;
    }
    for (size_t i = 0; i < sources; i++)
        shares[i] /= total;
    return total > 0 ? shares : NULL;
}
