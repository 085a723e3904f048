/* Widens the error bars until they hold for the rows of a structure too. See pipeline/widths.h. */
#include "numeric/select.h"
#include "selection/calibrate.h"

#define LEVEL 0.9    /* at which the widths are fitted */
#define NORMAL 1.645 /* that level's quantile */

/* A held row's variance, in the parts of pipeline/widths.h. */
typedef struct {
    double local, usual, distant, days, gaps;
} parts;

static parts parts_of(ksv_scope *scope, const ksv_fitting *fit, const ksv_fold *fold, size_t row,
                      size_t output, double near) {
    const ksv_scaling *scaling = fit->pipeline->scaling;
    double expected = ksv_expected_error(fold, row, output), usual = fmin(expected, near);
    parts self = {ksv_factor_in_fold(scope, fit, fold, row, output), usual * usual,
                  .distant = expected * expected - usual * usual};
    double *x = ksv_alloc(scope, scaling->schema->count, sizeof *x);
    ksv_unscale(scaling, ksv_row(&fold->rows, row), x);
    self.gaps = ksv_gap_variance(fit->pipeline->calibration.widths, scaling->schema, x, output);
    ksv_release(x);
    size_t date = ksv_kind_of(fold) == KSV_LATEST ? fold->structure->input : 0, place = 0;
    if (date-- == 0 || scaling->scale[date] == 0)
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

typedef enum { FAR, DRIFT, BASE, UNSEEN } remedy;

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
            if (!ksv_has_error_bar(fold, i))
                continue;
            parts row = parts_of(scope, fit, fold, i, output, widths->near);
            double error = ksv_held_error(fold, i, output),
                   size = ksv_ratio(sqrt(fmax(0, error * error - NORMAL * NORMAL * row.gaps)),
                                    quantile),
                   lack = size * size - variance_of(row, widths),
                   far = ksv_far_factor(widths, row.local);
            needs = ksv_grow(scope, needs, count + 1, sizeof *needs);
            needs[count++] = what == UNSEEN  ? size * size
                             : lack <= 0     ? 0
                             : what == FAR   ? sqrt(far * far + lack / row.distant)
                             : what == DRIFT ? lack / row.days
                                             : lack;
        }
    }
    double level = fmin(highest, LEVEL + sqrt(LEVEL * (1 - LEVEL) / units_held(fit, kind)));
    return count ? ksv_select(needs, count, (size_t)(level * (double)count)) : 0;
}

void ksv_note_groups(const ksv_fitting *fit) {
    const size_t most = 10000; /* beyond which the model's own variance knows them well */
    const ksv_structure *groups = fit->proposals[KSV_GROUPS];
    ksv_widths *self = fit->widths;
    if (!groups || !groups->is_shared || groups->count > most)
        return;
    size_t inputs = fit->train.inputs, *rows = ksv_alloc(fit->brief, groups->count, sizeof *rows);
    for (size_t i = 0; i < fit->train.count; i++)
        rows[groups->units[i]] = i;
    ksv_samples each = ksv_pick_rows(fit->brief, &fit->train, rows, groups->count);
    self->is_shared = ksv_alloc(fit->scope, inputs, sizeof(double));
    self->groups = ksv_alloc(fit->scope, each.count, sizeof(double));
    for (size_t k = 0; k < inputs; k++)
        self->is_shared[k] = groups->is_shared[k];
    for (size_t i = 0; i < each.count; i++)
        self->groups[i] = ksv_group_key(self, inputs, ksv_row(&each, i));
    ksv_sort(self->groups, each.count);
    /* A new group has a known key about as often as a known group has another's. If that is often,
     * no group counts as known. */
    size_t alike = 0;
    for (size_t i = 0; i < each.count; i++)
        alike += (i > 0 && self->groups[i] == self->groups[i - 1]) ||
                 (i + 1 < each.count && self->groups[i] == self->groups[i + 1]);
    self->group_count = (double)alike <= (1 - LEVEL) * (double)each.count ? each.count : 0;
}

/* What the distance or the date cannot explain widens every interval, but groups that share inputs
 * get a floor. The errors of a few units give their scale only roughly, so the quantile is
 * Student's, here by its series in 1/units. */
static void widen_for(ksv_scope *scope, const ksv_fitting *fit, ksv_structure_kind kind,
                      size_t output) {
    const double most_far = 100, units = units_held(fit, kind),
                 student = 1 + 0.93 / units + 0.86 / (units * units);
    ksv_output_widths *own = &fit->pipeline->calibration.widths->outputs[output];
    if (kind == KSV_GROUPS && fit->pipeline->calibration.widths->groups) {
        own->unseen = student * student * amount_needed(scope, fit, kind, output, UNSEEN);
        return;
    }
    double drift = kind == KSV_LATEST ? amount_needed(scope, fit, kind, output, DRIFT) : INFINITY,
           far = isfinite(drift) ? 0 : amount_needed(scope, fit, kind, output, FAR);
    size_t input = fit->proposals[kind]->input;
    own->date = kind == KSV_LATEST ? (double)input : own->date;
    own->drift += isfinite(drift) ? student * student * drift : 0;
    own->far = isfinite(far) ? fmax(own->far, fmin(far, most_far)) : own->far;
    if (far > most_far)
        own->base += student * student * amount_needed(scope, fit, kind, output, BASE);
    own->far *= student;
}

/* Of the random folds with their own choice, or else of the others. */
static double error_quantile(ksv_scope *scope, const ksv_fitting *fit, bool has_own_choice,
                             size_t output, bool is_warped, double level) {
    double *errors = NULL;
    size_t count = 0, outputs = fit->pipeline->calibration.outputs;
    for (const ksv_fold *fold = fit->folds; fold < fit->folds + fit->fold_count; fold++)
        for (size_t i = 0;
             i < fold->rows.count && !fold->structure && fold->has_own_choice == has_own_choice;
             i++)
            if (ksv_has_error_bar(fold, i)) {
                errors = ksv_grow(scope, errors, count + 1, sizeof *errors);
                errors[count++] = is_warped ? ksv_held_error(fold, i, output)
                                            : fabs(fold->held.values[i * outputs + output] -
                                                   ksv_targets(&fold->rows, i)[output]);
            }
    return count ? ksv_select(errors, count, (size_t)(level * (double)count)) : 0;
}

/* If the rows that the choice has seen are predicted far better than those that it has not, it fits
 * them too well, and the model's own variance says little. The errors then count directly. */
static void widen_for_overfitting(ksv_scope *scope, const ksv_fitting *fit, size_t output) {
    const ksv_calibration *calibration = &fit->pipeline->calibration;
    const double clear = 2,
                 factor = ksv_ratio(error_quantile(scope, fit, true, output, false, 0.5),
                                    error_quantile(scope, fit, false, output, false, 0.5)),
                 deviation =
                     ksv_ratio(factor * error_quantile(scope, fit, false, output, true, LEVEL),
                               ksv_calibrated_quantile(scope, calibration, output, LEVEL));
    calibration->widths->outputs[output].base += factor > clear ? deviation * deviation : 0;
}

/* Of each output, as the error bars have it. */
static const double *noise_of(ksv_scope *scope, const ksv_fitting *fit) {
    const ksv_pipeline *pipeline = fit->pipeline;
    size_t outputs = pipeline->calibration.outputs;
    double *noise = ksv_alloc(scope, 2 * outputs, sizeof *noise);
    ksv_samples row = ksv_pipeline_prepare(scope, pipeline, ksv_after_scaling(pipeline),
                                           ksv_slice(&fit->probes, 0, 1), NULL);
    pipeline->predictor.type->spread(scope, &pipeline->predictor, &row, noise + outputs, noise);
    for (size_t k = 0; k < outputs && pipeline->calibration.noise; k++)
        noise[k] = fmax(noise[k], pipeline->calibration.noise[k]);
    return noise;
}

/* A smooth kernel can be sure of the wrong curve between the levels, so there the errors at held
 * levels count directly. Those lay twice as far from the others, and so their variance is halved. A
 * missing point, too, is farther from the others than a new one, so no distance counts as usual. */
static void widen_between_levels(ksv_scope *scope, const ksv_fitting *fit, size_t output,
                                 double noise) {
    ksv_output_widths *own = &fit->pipeline->calibration.widths->outputs[output];
    const ksv_output_widths usual = *own;
    *own = (ksv_output_widths){.near = noise};
    double far = amount_needed(scope, fit, KSV_LEVELS, output, FAR),
           between = amount_needed(scope, fit, KSV_LEVELS, output, BASE) / 2;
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

void ksv_widen_for_structures(ksv_scope *scope, const ksv_fitting *fit) {
    const ksv_calibration *calibration = &fit->pipeline->calibration;
    const ksv_structure *grid = fit->proposals[KSV_LEVELS];
    const double *noise = grid ? noise_of(scope, fit) : NULL;
    if (grid)
        keep_levels(fit, grid, calibration->widths);
    for (size_t k = 0; k < calibration->outputs; k++) {
        if (grid)
            widen_between_levels(scope, fit, k, noise[k]);
        else
            widen_for_overfitting(scope, fit, k);
        for (ksv_structure_kind kind = KSV_GROUPS; kind < KSV_STRUCTURES; kind++)
            if (fit->is_reported[kind] && kind != KSV_LEVELS)
                widen_for(scope, fit, kind, k);
    }
}

double ksv_level_needed(ksv_scope *scope, const ksv_fitting *fit, const ksv_fold *fold, size_t row,
                        size_t output) {
    const ksv_calibration *self = &fit->pipeline->calibration;
    if (!self->widths || self->count == 0 || !ksv_has_error_bar(fold, row))
        return NAN;
    const ksv_output_widths *widths = &self->widths->outputs[output];
    parts own = parts_of(scope, fit, fold, row, output, fold->structure ? widths->near : INFINITY);
    double score = ksv_ratio(
        ksv_held_error(fold, row, output),
        sqrt(fmax(variance_of(own, widths), ksv_kind_of(fold) == KSV_GROUPS ? widths->unseen : 0) +
             own.gaps));
    size_t below = 0;
    for (size_t i = 0; i < self->count; i++)
        below += self->rows[i * self->outputs + output] < score;
    return (double)(below + 1) / (double)(self->count + 1);
}
