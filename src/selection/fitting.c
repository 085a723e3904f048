#include "selection/fitting.h"

#include "base/tuned.h"
#include "learners/auto.h"
#include "pipeline/answers.h"
#include "pipeline/pairs.h"
#include "selection/calibrate.h"

const ksv_selector *ksv_selector_of(const ksv_fitting *fit) {
    return fit->selector                                              ? fit->selector
           : ksv_learner_type_of(&fit->settings) == &ksv_auto_learner ? &ksv_auto_selector
           : ksv_tuned_count(&fit->settings) > 0                      ? &ksv_tune_selector
                                                                      : &ksv_fixed_selector;
}

const ksv_series *ksv_series_of(ksv_scope *scope, const ksv_scaling *scaling) {
    const ksv_schema *schema = scaling->schema;
    size_t last = schema->count - 1 - (schema->inputs[schema->count - 1].kind == KSV_GAP);
    if (!ksv_is_series(schema) || scaling->scale[last] == 0)
        return NULL;
    ksv_series *series = ksv_alloc(scope, 1, sizeof *series);
    series->intercept = scaling->shift[last] - ksv_target_shift(scaling, 0);
    series->slope = scaling->scale[last];
    for (size_t k = 0; k < last; k++) {
        const ksv_input *input = &schema->inputs[k];
        series->last += scaling->scale[k] != 0;
        series->has_season |=
            input->column == schema->targets->column && input[1].offset > input->offset + 1;
    }
    return series;
}

/* A selector that arranges the rows encodes them itself, for each of its splits. */
static void scale_rows(ksv_fitting *fit, ksv_scaling *scaling) {
    ksv_samples counted = fit->train;
    ksv_split all = fit->shuffle ? ksv_all_rows(fit->shuffle) : (ksv_split){0},
              *list = fit->shuffle ? &all : NULL;
    counted.weights = fit->shuffle ? fit->shuffle->weights : counted.weights;
    ksv_scaling_fit(fit->brief, scaling, &counted, list);
    ksv_scale_in_pairs(fit->brief, scaling, &fit->settings);
    fit->tails = ksv_take_tails(fit->scope, scaling);
    fit->train = ksv_scaling_apply(fit->brief, scaling, &fit->train);
    fit->train.output_weights = ksv_output_weights(fit->scope, &counted, list);
    fit->series = ksv_series_of(fit->scope, scaling);
    if (ksv_has_codes(fit->schema)) {
        fit->encoding = ksv_target_encoding_new(fit->scope, scaling);
        ksv_pipeline_add(fit->pipeline, &ksv_target_encoding_transform, fit->encoding);
    }
    if (fit->encoding && !fit->shuffle)
        fit->train = ksv_cross_fit(fit->brief, fit->encoding, &fit->train, fit->train.y, NULL);
    if (fit->tails)
        ksv_pipeline_add(fit->pipeline, &ksv_tails_transform, fit->tails);
}

void ksv_fitting_scale(ksv_fitting *fit) {
    const ksv_schema *schema = fit->schema;
    fit->selector = ksv_selector_of(fit);
    fit->pipeline = ksv_alloc(fit->scope, 1, sizeof *fit->pipeline);
    if (schema)
        ksv_pipeline_add(fit->pipeline, &ksv_scaling_transform,
                         ksv_scaling_new(fit->scope, fit->schema));
    if (fit->train.count == 0) {
        fit->series = schema ? ksv_series_of(fit->scope, fit->pipeline->scaling) : NULL;
        return;
    }
    if (schema && (ksv_has_derivatives(schema) || fit->order > 0))
        fit->order =
            ksv_max(fit->order,
                    ksv_functional_order(schema->is_isotropic ? KSV_LAPLACIAN : KSV_DERIVATIVE(0)));
    fit->is_in_time_order |= schema && ksv_is_series(schema);
    if (fit->selector->arrange)
        fit->selector->arrange(fit);
    if (schema)
        scale_rows(fit, fit->pipeline->scaling);
    if (fit->selector->validates && fit->held_out)
        fit->probes = ksv_rows_to_probe(fit->brief, &fit->train);
}

void ksv_fitting_search(ksv_fitting *fit) {
    if (fit->selector->search)
        fit->selector->search(fit);
}

ksv_learner *ksv_fitting_start(ksv_fitting *fit) {
    fit->selector->start(fit);
    fit->pipeline->calibration =
        ksv_calibration_new(fit->scope, fit->train.inputs, ksv_outputs(&fit->train), fit->schema);
    return ksv_learner_of(fit->pipeline);
}

const ksv_quality *ksv_fitting_quality(ksv_fitting *fit) {
    if (fit->quality)
        return fit->quality;
    ksv_quality *quality = ksv_alloc(fit->scope, 1, sizeof *quality);
    *quality = ksv_quality_of(fit->scope, fit->pipeline, &fit->train);
    return fit->quality = quality;
}

/* Every row was to be a centre, but rounding has left some nothing to add. */
static bool has_redundant_rows(const ksv_fitting *fit, const ksv_learner *learner) {
    size_t rows = fit->shuffle ? ksv_min(fit->shuffle->distinct, fit->shuffle->count) : 0;
    return ksv_learner_size(learner) < rows && !fit->shuffle->interpolates &&
           !fit->shuffle->is_series && rows <= KSV_MOST_RUNS &&
           ksv_learner_planned_steps(&learner->settings, rows) == rows;
}

void ksv_fitting_finish(ksv_fitting *fit) {
    ksv_learner *learner = ksv_learner_of(fit->pipeline);
    ksv_calibration *calibration = &fit->pipeline->calibration;
    calibration->training_rows = learner->steps;
    ksv_judge_structures(fit);
    if (ksv_is_stream(learner->type))
        return;
    learner->outcome = !ksv_learner_is_finite(learner) ? KSV_DIVERGED
                       : learner->outcome == KSV_LIVE  ? KSV_FINISHED
                                                       : learner->outcome;
    if (ksv_has_failed(learner->outcome))
        return;
    calibration->training_rows =
        fit->train.count - (fit->schema ? fit->pipeline->scaling->outlier_rows : 0);
    const ksv_schema *schema = fit->pipeline->schema;
    if (fit->probes.count > 0 && schema && !schema->is_classification)
        calibration->widths = fit->widths ? fit->widths : ksv_widths_new(fit->scope, schema);
    if (fit->probes.count > 0 && schema)
        fit->importances = ksv_importances(fit->scope, fit->pipeline, fit->probes);
    bool is_trend_alone = fit->selector->validates && ksv_learner_size(learner) == 0;
    if (learner->type->has_power &&
        (!fit->selector->validates || is_trend_alone || fit->has_own_ridges))
        calibration->noise = ksv_fitting_quality(fit)->noise;
    ksv_calibrate(fit);
    if (is_trend_alone || learner->model.patches || has_redundant_rows(fit, learner)) {
        calibration->run_count = ksv_min(fit->train.count, KSV_MOST_RUNS);
        calibration->runs =
            ksv_pick_rows(fit->scope, learner->train, NULL, calibration->run_count).x;
    }
}
