#include "learners/auto_patches.h"

#include "solvers/patch_fit.h"
#include "solvers/softmax.h"

enum { ROWS_FOR_BIAS = 65536 };

/* From sums of the split's rows from `first` on, to which it adds their trend. */
static void correct_bias(ksv_scope *scope, const ksv_learner *learner,
                         const ksv_auto_options *options, size_t first, size_t count,
                         const double *sums) {
    ksv_samples targets = *learner->train;
    targets.inputs = 0; /* which are not needed */
    targets = ksv_pick_rows(scope, &targets, options->split.rows + first, count);
    double *values = ksv_duplicate(scope, sums, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] += learner->train->trend[options->split.rows[first + i]];
    ksv_correct_bias(&options->loss->target_warp, &targets, values);
}

static void give_held_rows(ksv_scope *scope, const ksv_learner *learner,
                           const ksv_auto_options *options, const ksv_patch_fit *fit) {
    const ksv_split *split = &options->split;
    const double *noise = learner->model.patches->noise;
    size_t outputs = learner->model.outputs;
    if (options->loss->target_warp.softness != 0)
        correct_bias(scope, learner, options, split->training,
                     split->validation ? split->validation : split->test, fit->sums);
    for (size_t i = 0; i < (split->validation + split->test) * outputs; i++) {
        size_t row = split->rows[split->training + i / outputs], k = i % outputs;
        options->held.spreads[i] =
            sqrt(fit->deviations[i] * fit->deviations[i] + noise[k] * noise[k]);
        options->held.values[i] = ksv_unwarp(&options->loss->target_warp,
                                             fit->sums[i] + ksv_trend_of(learner->train, row, k));
        options->held.errors[i] = ksv_targets(fit->rows, row)[k] - fit->sums[i];
    }
    for (size_t i = 0; i < split->validation + split->test && fit->curvature > 0; i++)
        ksv_softmax(options->held.values + i * outputs, outputs);
    for (size_t k = 0; k < outputs; k++)
        options->held.signals[k] = 1;
}

void ksv_auto_fit_patches(ksv_learner *learner, const ksv_auto_options *options) {
    const ksv_target_warp *warp = &options->loss->target_warp;
    ksv_model *model = &learner->model;
    ksv_scope *scope = ksv_scope_child(learner->scope);
    ksv_samples residuals = *learner->train;
    bool has_logits = options->loss->curvature > 0;
    if (!has_logits) {
        residuals.y = ksv_alloc(scope, residuals.count, model->outputs * sizeof(double));
        for (size_t i = 0; i < residuals.count * model->outputs; i++)
            residuals.y[i] = ksv_warp_target(warp, learner->train->y[i]) - residuals.trend[i];
    }
    ksv_patch_fit fit = {.team = learner->team,
                         .rows = &residuals,
                         .split = options->split,
                         .kernel = &model->kernel,
                         .ridge = ksv_number(&learner->settings, "ridge"),
                         .curvature = options->loss->curvature,
                         .only_predicts = has_logits && options->ends_before_test,
                         .observer = learner->observer,
                         .done_before = learner->done_before,
                         .share = learner->share};
    ksv_fit_patches(learner->scope, &fit, model->patches);
    give_held_rows(scope, learner, options, &fit);
    if (warp->softness != 0 && !options->ends_before_test) {
        ksv_samples rows = ksv_pick_rows(scope, &residuals, options->split.rows,
                                         ksv_min(ksv_split_size(&options->split), ROWS_FOR_BIAS));
        double *sums = ksv_alloc(scope, rows.count, sizeof *sums);
        ksv_patches_add(scope, model->patches, &model->kernel, &rows, sums);
        correct_bias(scope, learner, options, 0, rows.count, sums);
    }
    learner->squared_norm = fit.squared_norm;
    learner->outcome = isfinite(fit.squared_norm) ? KSV_FINISHED : KSV_DIVERGED;
    learner->updates = learner->steps = 1;
    ksv_scope_free(scope);
}
