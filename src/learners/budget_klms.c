/* Rzepka, Fixed-budget kernel least mean squares, 2012.
 *
 * A step of `knlms`. If there are then more than `budget` centres, the one of least |αᵢ| is
 * dropped.
 *
 * A step costs m. Unlike in KAFBOX, kᵀk includes the new centre, so that an isolated sample gets no
 * huge weight. */
#include "learners/filter.h"

typedef struct {
    ksv_knlms knlms;
    size_t budget;
} budgeted;

static void start(ksv_learner *learner) {
    ksv_knlms_start(learner);
    ((budgeted *)learner->state)->budget = ksv_integer(&learner->settings, "budget");
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    double value = ksv_knlms_step(learner, sample);
    if (model->count <= ((budgeted *)learner->state)->budget)
        return value;
    size_t weakest = 0;
    for (size_t j = 1; j < model->count; j++)
        weakest = fabs(model->weights[j]) < fabs(model->weights[weakest]) ? j : weakest;
    ksv_model_remove(model, weakest);
    return value;
}

const ksv_learner_type ksv_budget_klms_learner = {
    .about = {.name = "budget_klms",
              .summary = "Kernel normalised LMS that drops its smallest weight when over budget",
              .paper = "Rzepka, Fixed-budget kernel least mean squares, 2012",
              .params =
                  KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_small_step_param, &ksv_coherence_param,
                             &ksv_divisor_ridge_param, &ksv_budget_param, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(budgeted),
    .cost = ksv_dictionary_cost,
    .start = start,
    .learn_one = learn_one};
