/* The selector that takes the settings as they are. */
#include "selection/selector.h"
#include "solvers/experts.h"
#include "training/training.h"

/* The values stay NaN if the run fails. */
static void predict_fold(const ksv_fitting *fit, ksv_split split, const ksv_fold *fold) {
    const double time_for_a_fold = 0.3;
    const ksv_learner *like = ksv_learner_of(fit->pipeline);
    ksv_scope *scope = ksv_scope_child(fit->brief);
    ksv_samples seen = ksv_shard_rows(scope, &fit->train, split.rows, split.training);
    ksv_pipeline other = ksv_pipeline_of(
        ksv_learner_new(scope, &like->settings, &like->model.kernel, &seen, like->seed, fit->team));
    ksv_learner *learner = ksv_learner_of(&other);
    ksv_observer own = *fit->held_out;
    own.predicted = NULL;
    own.deadline = ksv_share_of_time(own.deadline, time_for_a_fold);
    learner->done_before = fit->searched;
    learner->share = 0;
    ksv_train(learner, &seen, ksv_learner_planned_steps(&like->settings, seen.count), &own);
    if (!ksv_has_failed(learner->outcome))
        ksv_pipeline_values_of_all(scope, &other, &fold->rows, fold->held.values);
    ksv_scope_free(scope);
}

static ksv_split fold_of(const ksv_fitting *fit, size_t turn) {
    size_t count = fit->train.count;
    return fit->structure ? ksv_structured_fold(fit->brief, fit->structure,
                                                &(ksv_split){.training = count}, turn)
                          : ksv_fold_split(fit->brief, count, turn, false);
}

/* A batch classifier's probabilities rest on cross-validation, until enough rows are predicted. If
 * the user asks for it, any learner gets all its folds, and their error is printed. */
static void cross_validate(ksv_fitting *fit) {
    const size_t enough = fit->structure ? SIZE_MAX : 300;
    size_t count = fit->train.count;
    ksv_report_progress(&fit->observer, fit->brief, fit->searched);
    for (size_t rows = 0;
         count > 1 && fit->fold_count < ksv_min(KSV_FOLDS, count) && rows < enough;) {
        ksv_split split = fold_of(fit, fit->fold_count);
        if (split.test == 0)
            break;
        size_t size = split.test * ksv_outputs(&fit->train);
        ksv_fold *fold = ksv_add_fold(
            fit, (ksv_fold){.structure = fit->structure,
                            .rows = ksv_pick_rows(fit->brief, &fit->train,
                                                  split.rows + split.training, split.test),
                            .first_test = fit->structure ? 0 : split.test,
                            .held.values = ksv_alloc(fit->brief, size, sizeof(double)),
                            .means = ksv_mean_targets(
                                fit->brief, fit->pipeline->scaling, &fit->train,
                                &(ksv_split){.rows = split.rows, .training = split.training})});
        ksv_fill_nan(fold->held.values, size);
        if (!ksv_recall(fit->held_out->checkpoint, fold->held.values, size)) {
            predict_fold(fit, split, fold);
            ksv_note(fit->held_out->checkpoint, fold->held.values, size);
        }
        rows += isnan(*fold->held.values) ? 0 : split.test;
    }
    ksv_report_progress(fit->held_out, fit->brief, fit->searched);
}

/* A batch learner's basis is far larger than its model, and borrows the rows, so it is brief. */
static ksv_scope *learner_scope(const ksv_fitting *fit) {
    const ksv_learner_type *type = ksv_learner_type_of(&fit->settings);
    return ksv_is_stream(type) || type->serialise ? fit->scope : fit->brief;
}

void ksv_start_fixed(ksv_fitting *fit) {
    ksv_scope *scope = learner_scope(fit);
    ksv_kernel kernel = ksv_learner_kernel(scope, &fit->settings, &fit->train, fit->seed);
    fit->train = ksv_normalised(fit->brief, &kernel, &fit->train);
    ksv_learner *learner =
        ksv_learner_new(scope, &fit->settings, &kernel, &fit->train, fit->seed, fit->team);
    learner->done_before = fit->searched;
    learner->share = 1 - fit->searched;
    /* A generated series has no schema, and gives each target before the next row. */
    if (learner->model.experts && fit->series)
        learner->model.experts->last =
            (ksv_last_input){fit->schema ? ksv_horizon_of(fit->schema) : 1, fit->series->last,
                             fit->series->intercept, fit->series->slope};
    fit->pipeline->predictor = ksv_predictor_of(learner);
    if (fit->held_out && (fit->structure || (fit->schema && fit->schema->is_classification &&
                                             !ksv_is_stream(learner->type))))
        cross_validate(fit);
}

const ksv_selector ksv_fixed_selector = {.start = ksv_start_fixed};
