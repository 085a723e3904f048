#include "selection/calibrate.h"

#include "numeric/select.h"
#include "selection/noise_model.h"

#define LEVEL 0.9 /* at which the widths are fitted */

/* The mean loss of some held rows, and its standard error. */
typedef struct {
    double mean, error;
} estimate;

/* The *controls* are the rows before the test rows of each fold. */
static estimate loss_of(const ksv_fitting *fit, ksv_structure_kind kind, bool of_controls) {
    ksv_moments moments = {0};
    double squared_weights = 0;
    for (const ksv_fold *fold = fit->folds; fold < fit->folds + fit->fold_count; fold++)
        for (size_t i = of_controls ? 0 : fold->first_test;
             i < (of_controls ? fold->first_test : fold->rows.count) && ksv_kind_of(fold) == kind &&
             !(kind == KSV_RANDOM && fold->is_rough);
             i++) {
            double weight = ksv_weight_of(&fold->rows, i);
            ksv_errors own = {0};
            ksv_errors_add_row(&own, NULL, fit->pipeline->scaling,
                               fold->held.values + i * ksv_outputs(&fold->rows),
                               ksv_targets(&fold->rows, i), 1);
            if (ksv_functional_of(&fold->rows, i) != KSV_VALUE || weight == 0)
                continue;
            ksv_moments_add(&moments,
                            fit->pipeline->calibration.is_classification ? own.wrong : own.squares,
                            weight);
            squared_weights += weight * weight;
        }
    return (estimate){moments.mean, sqrt(moments.squares / moments.weight) *
                                        (sqrt(squared_weights) / moments.weight)};
}

/* Anything is above the loss of no rows. */
static bool is_clearly_above(estimate own, estimate other) {
    const double least_factor = 1.3, clear = 2; /* the second in standard errors */
    return own.mean > fmax(least_factor * other.mean, other.mean + clear * other.error);
}

/* The levels of a grid always do if they have chosen the kernel. */
static bool matters(const ksv_fitting *fit, ksv_structure_kind kind) {
    estimate own = loss_of(fit, kind, false);
    return (kind == KSV_LEVELS && !fit->pipeline->calibration.is_classification &&
            ksv_learner_size(ksv_learner_of(fit->pipeline)) > 0) ||
           (is_clearly_above(own, loss_of(fit, KSV_RANDOM, false)) &&
            is_clearly_above(own, loss_of(fit, KSV_RANDOM, true)) &&
            is_clearly_above(own, loss_of(fit, kind, true)));
}

void ksv_judge_structures(ksv_fitting *fit) {
    fit->is_reported[KSV_RANDOM] = true;
    for (ksv_structure_kind kind = KSV_GROUPS; kind < KSV_STRUCTURES; kind++)
        fit->is_reported[kind] = fit->structure ? fit->structure->kind == kind
                                                : fit->proposals[kind] && matters(fit, kind);
}

static double expected_at(const ksv_fold *fold, size_t row, size_t output) {
    return fold->held.spreads[row * ksv_outputs(&fold->rows) + output] * fold->held.signals[output];
}

static double error_at(const ksv_fold *fold, size_t row, size_t output) {
    return fabs(fold->held.errors[row * ksv_outputs(&fold->rows) + output]);
}

/* In a regression: a value, of which the model expected some error. */
static bool is_usable(const ksv_fold *fold, size_t row) {
    return fold->held.errors && ksv_functional_of(&fold->rows, row) == KSV_VALUE &&
           isfinite(error_at(fold, row, 0));
}

static double ratio(double error, double expected) {
    return expected > 0 ? error / expected : 0;
}

static double local_factor(ksv_scope *scope, const ksv_fitting *fit, const ksv_fold *fold,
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
            if (!is_usable(fold, i))
                continue;
            ksv_unscale(fit->pipeline->scaling, ksv_row(&fold->rows, i),
                        ksv_row(&rows, rows.count));
            for (size_t k = 0; k < outputs; k++) {
                expected[k * most + rows.count] = expected_at(fold, i, k);
                predictions[rows.count * outputs + k] = fold->held.values[i * outputs + k];
                ksv_targets(&rows, rows.count)[k] =
                    ratio(error_at(fold, i, k), expected_at(fold, i, k));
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
        bool counts = calibration->is_classification || is_usable(fold, i);
        for (size_t k = 0; k < outputs && counts; k++)
            scores[k] = calibration->is_classification
                            ? fold->held.values[i * outputs + k]
                            : ratio(error_at(fold, i, k),
                                    expected_at(fold, i, k) * local_factor(scope, fit, fold, i, k));
        for (due += ksv_weight_of(rows, i); due >= unit; due -= unit)
            if (counts)
                ksv_calibration_add(calibration, scores, ksv_targets(rows, i));
    }
}

static double median_error(ksv_scope *scope, const ksv_fitting *fit, bool has_own_choice,
                           size_t output) {
    double *errors = NULL;
    size_t count = 0, outputs = fit->pipeline->calibration.outputs;
    for (const ksv_fold *fold = fit->folds; fold < fit->folds + fit->fold_count; fold++)
        for (size_t i = 0;
             i < fold->rows.count && !fold->structure && fold->has_own_choice == has_own_choice;
             i++)
            if (is_usable(fold, i)) {
                errors = ksv_grow(scope, errors, count + 1, sizeof *errors);
                errors[count++] = fabs(fold->held.values[i * outputs + output] -
                                       ksv_targets(&fold->rows, i)[output]);
            }
    return count ? ksv_select(errors, count, count / 2) : 0;
}

/* Folds with the final choice may flatter it, and those with their own may be of quite another
 * model. So the lower scores are raised, until their mean is within about a standard error of the
 * others'. */
static void add_scores(ksv_scope *scope, const ksv_fitting *fit) {
    ksv_calibration *self = &fit->pipeline->calibration;
    const double usual_flattery = 1.5;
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
        double flattery =
                   ratio(median_error(scope, fit, true, k), median_error(scope, fit, false, k)),
               least = fmax(means[0], means[1] * fmax(1, flattery / usual_flattery)) *
                       (1 - 1 / sqrt((double)honest));
        for (size_t i = 0; i < self->count; i++)
            self->rows[i * self->outputs + k] *= fmax(1, ratio(least, means[i >= honest]));
    }
}

/* A held row's variance, in the parts of pipeline/widths.h. */
typedef struct {
    double local, usual, distant, days;
} parts;

static parts parts_of(ksv_scope *scope, const ksv_fitting *fit, const ksv_fold *fold, size_t row,
                      size_t output, double near) {
    const ksv_scaling *scaling = fit->pipeline->scaling;
    double expected = expected_at(fold, row, output), usual = fmin(expected, near);
    parts self = {local_factor(scope, fit, fold, row, output), usual * usual,
                  .distant = expected * expected - usual * usual};
    size_t date = ksv_find_kind(scaling->schema, KSV_TIME), place = 0;
    if (ksv_kind_of(fold) != KSV_LATEST || date == scaling->schema->count ||
        scaling->scale[date] == 0)
        return self;
    for (size_t k = 0; k < date; k++)
        place += scaling->scale[k] != 0;
    self.days =
        fmax(0, ksv_row(&fold->rows, row)[place] - fold->learnt_to[place]) * scaling->scale[date];
    return self;
}

static double variance_of(parts row, const ksv_output_widths *widths) {
    double far = ksv_far_factor(widths, row.local);
    return row.local * row.local * row.usual + far * far * row.distant + widths->drift * row.days +
           widths->base;
}

static double units_held(const ksv_fitting *fit, ksv_structure_kind kind) {
    double units = 0;
    for (const ksv_fold *fold = fit->folds; fold < fit->folds + fit->fold_count; fold++)
        units += ksv_kind_of(fold) == kind ? (double)fold->units : 0;
    return fmax(units, 1);
}

typedef enum { FAR, DRIFT, BASE } remedy;

/* How much of it the folds of a structure need, for their intervals to hold their share. From few
 * units that share is uncertain, so it aims one standard error higher. */
static double amount_needed(ksv_scope *scope, const ksv_fitting *fit, ksv_structure_kind kind,
                            size_t output, remedy what) {
    const ksv_calibration *calibration = &fit->pipeline->calibration;
    const ksv_output_widths *widths = &calibration->widths->outputs[output];
    const double highest = 0.96,
                 quantile = ksv_calibrated_quantile(scope, calibration, output, LEVEL);
    double *needs = NULL;
    size_t count = 0;
    for (const ksv_fold *fold = fit->folds; fold < fit->folds + fit->fold_count; fold++) {
        for (size_t i = fold->first_test; i < fold->rows.count && ksv_kind_of(fold) == kind; i++) {
            if (!is_usable(fold, i))
                continue;
            parts row = parts_of(scope, fit, fold, i, output, widths->near);
            double size = ratio(error_at(fold, i, output), quantile),
                   lack = size * size - variance_of(row, widths),
                   far = ksv_far_factor(widths, row.local);
            needs = ksv_grow(scope, needs, count + 1, sizeof *needs);
            needs[count++] = lack <= 0       ? 0
                             : what == FAR   ? sqrt(far * far + lack / row.distant)
                             : what == DRIFT ? lack / row.days
                                             : lack;
        }
    }
    double level = fmin(highest, LEVEL + sqrt(LEVEL * (1 - LEVEL) / units_held(fit, kind)));
    return count ? ksv_select(needs, count, (size_t)(level * (double)count)) : 0;
}

/* What the distance or the date cannot explain widens every interval. The errors of a few units
 * give their scale only roughly, so the quantile is Student's, here by its series in 1/units. */
static void widen_for(ksv_scope *scope, const ksv_fitting *fit, ksv_structure_kind kind,
                      size_t output) {
    const double most_far = 100, units = units_held(fit, kind),
                 student = 1 + 0.93 / units + 0.86 / (units * units);
    ksv_output_widths *own = &fit->pipeline->calibration.widths->outputs[output];
    double drift = kind == KSV_LATEST ? amount_needed(scope, fit, kind, output, DRIFT) : INFINITY,
           far = isfinite(drift) ? 0 : amount_needed(scope, fit, kind, output, FAR);
    own->drift += isfinite(drift) ? student * student * drift : 0;
    own->far = isfinite(far) ? fmax(own->far, fmin(far, most_far)) : own->far;
    if (far > most_far)
        own->base += student * student * amount_needed(scope, fit, kind, output, BASE);
    own->far *= student;
}

/* That is about the noise. */
static double least_expected(const ksv_fitting *fit, size_t output) {
    double least = INFINITY;
    for (const ksv_fold *fold = fit->folds; fold < fit->folds + fit->fold_count; fold++)
        for (size_t i = 0; i < fold->rows.count && !fold->has_own_choice; i++)
            least = fmin(least, expected_at(fold, i, output));
    return least;
}

/* A smooth kernel can be sure of the wrong curve between the levels, so there the errors at held
 * levels count directly. Those lay twice as far from the others, and so they are halved. A missing
 * point, too, is farther from the others than a new one, so no distance counts as usual. */
static void widen_between_levels(ksv_scope *scope, const ksv_fitting *fit, size_t output) {
    ksv_output_widths *own = &fit->pipeline->calibration.widths->outputs[output];
    const ksv_output_widths usual = *own;
    *own = (ksv_output_widths){.near = least_expected(fit, output)};
    double far = amount_needed(scope, fit, KSV_LEVELS, output, FAR),
           between = amount_needed(scope, fit, KSV_LEVELS, output, BASE) / 4;
    *own = fit->is_reported[KSV_LEVELS] ? (ksv_output_widths){.far = fmin(far, 1)} : usual;
    own->between = between;
}

static void keep_levels(const ksv_fitting *fit, const ksv_structure *grid, ksv_widths *widths) {
    for (size_t k = 0; k < fit->pipeline->schema->count; k++)
        for (size_t j = 0; j < grid->levels[k].count; j++) {
            widths->levels =
                ksv_grow(fit->scope, widths->levels, 2 * (widths->level_count + 1), sizeof(double));
            memcpy(widths->levels + 2 * widths->level_count++,
                   (double[]){(double)k, grid->levels[k].values[j]}, 2 * sizeof(double));
        }
}

void ksv_calibrate(ksv_fitting *fit) {
    ksv_calibration *calibration = &fit->pipeline->calibration;
    ksv_scope *scope = ksv_scope_child(fit->brief);
    if (calibration->widths)
        learn_local_factors(scope, fit, calibration->widths);
    add_scores(scope, fit);
    const ksv_structure *grid = calibration->widths ? fit->proposals[KSV_LEVELS] : NULL;
    if (grid)
        keep_levels(fit, grid, calibration->widths);
    for (size_t k = 0; k < calibration->outputs && calibration->widths; k++) {
        if (grid)
            widen_between_levels(scope, fit, k);
        for (ksv_structure_kind kind = KSV_GROUPS; kind < KSV_STRUCTURES; kind++)
            if (fit->is_reported[kind] && kind != KSV_LEVELS)
                widen_for(scope, fit, kind, k);
    }
    ksv_scope_free(scope);
}

double ksv_level_needed(ksv_scope *scope, const ksv_fitting *fit, const ksv_fold *fold, size_t row,
                        size_t output) {
    const ksv_calibration *self = &fit->pipeline->calibration;
    if (!self->widths || self->count == 0 || !is_usable(fold, row))
        return NAN;
    const ksv_output_widths *widths = &self->widths->outputs[output];
    parts own = parts_of(scope, fit, fold, row, output, fold->structure ? widths->near : INFINITY);
    double score = ratio(error_at(fold, row, output), sqrt(variance_of(own, widths)));
    size_t below = 0;
    for (size_t i = 0; i < self->count; i++)
        below += self->rows[i * self->outputs + output] < score;
    return (double)(below + 1) / (double)(self->count + 1);
}
