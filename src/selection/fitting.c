#include "selection/fitting.h"

#include "base/tuned.h"
#include "learners/auto.h"

const ksv_selector *ksv_selector_of(const ksv_fitting *fit) {
    return fit->selector                                              ? fit->selector
           : ksv_learner_type_of(&fit->settings) == &ksv_auto_learner ? &ksv_auto_selector
           : ksv_tuned_count(&fit->settings) > 0                      ? &ksv_tune_selector
                                                                      : &ksv_fixed_selector;
}

bool ksv_screens_outliers(const ksv_fitting *fit) {
    return ksv_selector_of(fit)->screens_outliers && ksv_selector_of(fit)->screens_outliers(fit);
}

const ksv_series *ksv_series_of(ksv_scope *scope, const ksv_scaling *scaling) {
    const ksv_schema *schema = scaling->schema;
    size_t last = schema->count - 1 - (schema->inputs[schema->count - 1].kind == KSV_GAP);
    if (!ksv_is_series(schema) || scaling->scale[last] == 0)
        return NULL;
    ksv_series *series = ksv_alloc(scope, 1, sizeof *series);
    series->intercept = scaling->shift[last] - ksv_target_shift(scaling, 0);
    series->slope = scaling->scale[last];
    for (size_t k = 0; k < last; k++)
        series->last += scaling->scale[k] != 0;
    return series;
}

void ksv_fitting_scale(ksv_fitting *fit) {
    fit->selector = ksv_selector_of(fit);
    fit->pipeline = ksv_alloc(fit->scope, 1, sizeof *fit->pipeline);
    if (!fit->schema)
        return;
    ksv_scaling *scaling = ksv_scaling_new(fit->scope, fit->schema);
    ksv_pipeline_add(fit->pipeline, &ksv_scaling_transform, scaling);
    if (fit->train.count == 0)
        return;
    if (fit->schema->functional_column || fit->order > 0)
        fit->order = ksv_max(
            fit->order,
            ksv_functional_order(fit->schema->is_isotropic ? KSV_LAPLACIAN : KSV_DERIVATIVE(0)));
    if (ksv_screens_outliers(fit))
        fit->is_outlier = ksv_find_outliers(fit->scope, scaling, &fit->train);
    ksv_scaling_fit(fit->brief, scaling, &fit->train, fit->is_outlier);
    fit->train = ksv_scaling_apply(fit->brief, scaling, &fit->train);
    fit->train.weights = ksv_output_weights(fit->scope, &fit->train, fit->is_outlier);
    fit->is_in_time_order = ksv_is_series(fit->schema);
    fit->series = ksv_series_of(fit->scope, scaling);
}

void ksv_fitting_search(ksv_fitting *fit) {
    if (fit->selector->search)
        fit->selector->search(fit);
}

ksv_learner *ksv_fitting_start(ksv_fitting *fit) {
    fit->selector->start(fit);
    fit->pipeline->calibration =
        ksv_calibration_new(fit->scope, fit->train.inputs, ksv_outputs(&fit->train),
                            fit->schema && fit->schema->is_classification);
    return ksv_learner_of(fit->pipeline);
}

const ksv_quality *ksv_fitting_quality(ksv_fitting *fit) {
    if (fit->quality)
        return fit->quality;
    ksv_quality *quality = ksv_alloc(fit->scope, 1, sizeof *quality);
    *quality = ksv_quality_of(fit->scope, fit->pipeline, &fit->train, fit->is_outlier);
    return fit->quality = quality;
}

static void calibrate_on_fold(ksv_calibration *calibration, const ksv_fold *fold) {
    ksv_calibrate_classes(calibration, fold->held.values, &fold->rows);
    for (size_t i = 0; i < fold->rows.count && !calibration->is_classification; i++) {
        double *scores = fold->held.scores + i * calibration->outputs;
        for (size_t k = 0; k < calibration->outputs; k++)
            scores[k] /= fold->held.signals[k] > 0 ? fold->held.signals[k] : INFINITY;
        if (ksv_functional_of(&fold->rows, i) == KSV_VALUE)
            ksv_calibration_add(calibration, scores, NULL);
    }
}

void ksv_fitting_finish(ksv_fitting *fit) {
    ksv_learner *learner = ksv_learner_of(fit->pipeline);
    ksv_calibration *calibration = &fit->pipeline->calibration;
    calibration->training_rows = learner->steps;
    if (ksv_is_stream(learner->type))
        return;
    learner->outcome = !ksv_learner_is_finite(learner) ? KSV_DIVERGED
                       : learner->outcome == KSV_LIVE  ? KSV_FINISHED
                                                       : learner->outcome;
    if (ksv_has_failed(learner->outcome))
        return;
    calibration->training_rows =
        fit->train.count - (fit->is_outlier ? fit->pipeline->scaling->outlier_rows : 0);
    for (size_t i = 0; i < fit->fold_count; i++)
        calibrate_on_fold(calibration, &fit->folds[i]);
    bool is_trend_alone = fit->selector->validates && ksv_learner_size(learner) == 0;
    if (learner->type->has_power && (!fit->selector->validates || is_trend_alone))
        calibration->noise = ksv_fitting_quality(fit)->noise;
    if (is_trend_alone) {
        calibration->run_count = ksv_min(fit->train.count, KSV_MOST_RUNS);
        calibration->runs = ksv_pick_rows(fit->scope, &fit->train, NULL, calibration->run_count).x;
    }
}
