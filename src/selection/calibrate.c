#include "selection/calibrate.h"

#include "numeric/select.h"
#include "selection/noise_model.h"

double ksv_factor_in_fold(ksv_scope *scope, const ksv_fitting *fit, const ksv_fold *fold,
                          size_t row, size_t output) {
    const ksv_pipeline *pipeline = fit->pipeline;
    if (!pipeline->calibration.widths || pipeline->calibration.widths->term_count == 0)
        return 1;
    double *x = ksv_alloc(scope, pipeline->schema->count, sizeof *x);
    ksv_unscale(pipeline->scaling, ksv_row(&fold->rows, row), x);
    double factor = ksv_local_factor(pipeline->calibration.widths, pipeline->scaling, x, output,
                                     fold->held.values[row * ksv_outputs(&fold->rows) + output]);
    ksv_release(x);
    return factor;
}

/* The random folds that have the final hyperparameters, or without any the others. */
static bool shows_noise(const ksv_fitting *fit, const ksv_fold *fold) {
    bool has_final = false;
    for (const ksv_fold *other = fit->folds; other < fit->folds + fit->fold_count; other++)
        has_final |= !other->structure && !other->has_own_choice;
    return !fold->structure && fold->has_own_choice != has_final;
}

static bool lacks(const ksv_scaling *scaling, const double *x, size_t k) {
    return scaling->schema->inputs[k].kind == KSV_GAP && x[k] > 0.5;
}

/* So far each is what its input causes. The table's own gaps may show more or less: the excess of a
 * row's squared error over that of the other rows, shared among its gaps. */
static void learn_gaps(ksv_scope *scope, const ksv_fitting *fit, ksv_widths *widths) {
    const ksv_scaling *scaling = fit->pipeline->scaling;
    const double prior_rows = 3;
    size_t inputs = scaling->schema->count, outputs = scaling->schema->outputs;
    struct {
        double rows, shares, shared_squares;
        ksv_moments others;
    } *sums = ksv_alloc(scope, inputs, outputs * sizeof *sums);
    double *x = ksv_alloc(scope, inputs, sizeof *x);
    for (const ksv_fold *fold = fit->folds; fold < fit->folds + fit->fold_count; fold++)
        for (size_t i = 0, end = shows_noise(fit, fold) ? fold->rows.count : 0; i < end; i++) {
            double gaps = 0;
            ksv_unscale(scaling, ksv_row(&fold->rows, i), x);
            for (size_t k = 0; k < inputs; k++)
                gaps += lacks(scaling, x, k);
            for (size_t at = 0; at < inputs * outputs && ksv_has_error_bar(fold, i); at++) {
                double error = ksv_held_error(fold, i, at % outputs);
                if (!lacks(scaling, x, at / outputs)) {
                    ksv_moments_add(&sums[at].others, error * error, 1);
                    continue;
                }
                sums[at].rows++;
                sums[at].shares += 1 / gaps;
                sums[at].shared_squares += error * error / gaps;
            }
        }
    for (size_t at = 0; at < inputs * outputs; at++)
        widths->gaps[at] =
            (prior_rows * widths->gaps[at] +
             fmax(0, sums[at].shared_squares - sums[at].shares * sums[at].others.mean)) /
            (prior_rows + sums[at].rows);
}

/* Whether it has an error bar, which its gaps do not rule. */
static bool shows_scale(ksv_scope *scope, const ksv_fitting *fit, const ksv_fold *fold,
                        size_t row) {
    const ksv_pipeline *pipeline = fit->pipeline;
    if (!ksv_has_error_bar(fold, row) || !pipeline->calibration.widths)
        return ksv_has_error_bar(fold, row);
    double *x = ksv_alloc(scope, pipeline->schema->count, sizeof *x);
    ksv_unscale(pipeline->scaling, ksv_row(&fold->rows, row), x);
    double variance = ksv_gap_variance(pipeline->calibration.widths, pipeline->schema, x, 0);
    ksv_release(x);
    return sqrt(variance) <= ksv_expected_error(fold, row, 0);
}

static void learn_local_factors(ksv_scope *scope, const ksv_fitting *fit, ksv_widths *widths) {
    const ksv_schema *schema = fit->pipeline->schema;
    const double usual = 0.95; /* of the rows */
    size_t outputs = schema->outputs, most = 0;
    for (size_t j = 0; j < fit->fold_count; j++)
        most += shows_noise(fit, &fit->folds[j]) ? fit->folds[j].rows.count : 0;
    ksv_samples rows = ksv_samples_of(scope, most, schema->count, outputs);
    double *predictions = ksv_alloc(scope, 2 * most, outputs * sizeof *predictions),
           *expected = predictions + most * outputs;
    rows.count = 0;
    for (const ksv_fold *fold = fit->folds; fold < fit->folds + fit->fold_count; fold++)
        for (size_t i = 0, end = shows_noise(fit, fold) ? fold->rows.count : 0; i < end; i++) {
            if (!shows_scale(scope, fit, fold, i))
                continue;
            ksv_unscale(fit->pipeline->scaling, ksv_row(&fold->rows, i),
                        ksv_row(&rows, rows.count));
            for (size_t k = 0; k < outputs; k++) {
                expected[k * most + rows.count] = ksv_expected_error(fold, i, k);
                predictions[rows.count * outputs + k] = fold->held.values[i * outputs + k];
                ksv_targets(&rows, rows.count)[k] =
                    ksv_ratio(ksv_held_error(fold, i, k), ksv_expected_error(fold, i, k));
            }
            rows.count++;
        }
    for (size_t k = 0; k < outputs && rows.count > 0; k++)
        widths->outputs[k].near =
            ksv_select(expected + k * most, rows.count, (size_t)(usual * (double)rows.count));
    ksv_learn_noise(fit->scope, widths, schema, &rows, predictions);
}

/* Each row is added as often as its weight says, by systematic resampling. */
static void add_rows(ksv_scope *scope, const ksv_fitting *fit, const ksv_fold *fold) {
    ksv_calibration *calibration = &fit->pipeline->calibration;
    const ksv_samples *rows = &fold->rows;
    size_t outputs = calibration->outputs;
    double unit = ksv_total_weight(rows) / (double)rows->count, due = unit / 2,
           *scores = ksv_alloc(scope, outputs, sizeof *scores);
    for (size_t i = 0; i < rows->count; i++) {
        bool counts = calibration->is_classification || shows_scale(scope, fit, fold, i);
        for (size_t k = 0; k < outputs && counts; k++)
            scores[k] = calibration->is_classification
                            ? fold->held.values[i * outputs + k]
                            : ksv_ratio(ksv_held_error(fold, i, k),
                                        ksv_expected_error(fold, i, k) *
                                            ksv_factor_in_fold(scope, fit, fold, i, k));
        due += ksv_weight_of(rows, i);
        while (due >= unit) {
            if (counts)
                ksv_calibration_add(calibration, scores, ksv_targets(rows, i));
            due -= unit;
        }
    }
}

/* Folds with the final choice may flatter it, and those with their own may be of quite another
 * model. So the lower scores are raised, until their mean is within about a standard error of the
 * others'. */
static void add_scores(ksv_scope *scope, const ksv_fitting *fit) {
    ksv_calibration *self = &fit->pipeline->calibration;
    size_t honest = 0;
    for (const ksv_fold *fold = fit->folds; fold < fit->folds + fit->fold_count; fold++) {
        bool is_honest = fold->has_own_choice || !fit->is_cross_validated;
        if (!fold->structure || !fit->selector->validates)
            add_rows(scope, fit, fold);
        honest = is_honest ? self->count : honest;
    }
    for (size_t k = 0; k < self->outputs && honest > 0 && honest < self->count; k++) {
        double means[2] = {0};
        for (size_t i = 0; i < self->count; i++)
            means[i >= honest] += self->rows[i * self->outputs + k] /
                                  (double)(i < honest ? honest : self->count - honest);
        double least = fmax(means[0], means[1]) * (1 - 1 / sqrt((double)honest));
        for (size_t i = 0; i < self->count; i++)
            self->rows[i * self->outputs + k] *= fmax(1, ksv_ratio(least, means[i >= honest]));
    }
}

void ksv_calibrate(ksv_fitting *fit) {
    ksv_calibration *calibration = &fit->pipeline->calibration;
    ksv_scope *scope = ksv_scope_child(fit->brief);
    if (calibration->widths) {
        if (ksv_find_kind(fit->pipeline->schema, KSV_GAP) < fit->pipeline->schema->count)
            learn_gaps(scope, fit, calibration->widths);
        learn_local_factors(scope, fit, calibration->widths);
    }
    add_scores(scope, fit);
    if (calibration->widths)
        ksv_widen_for_structures(scope, fit);
    ksv_scope_free(scope);
}
