/* Kernel least mean squares: each sample becomes a centre with weight μ·e.
 * Singh, Ahuja and Moulin, equation 16. */
#include "learners/learner.h"

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape) {
    (void)settings;
    double n = (double)shape->train;
    return (ksv_cost){
        .evaluations = n * n / 2, .bytes = 8 * n * (double)(shape->inputs + 2), .terms = n};
}

static void start(ksv_learner *learner) {
    learner->model.is_append_only = true;
}

static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    ksv_model *model = &learner->model;
    double step_size = ksv_number(&learner->settings, "step_size");
    size_t whole_tiles = model->count / KSV_TILE * KSV_TILE;
    memset(predictions, 0, block->count * sizeof *predictions);
    ksv_model_accumulate(model, 0, whole_tiles, block, predictions);
    for (size_t i = 0; i < block->count; i++) {
        ksv_samples sample = ksv_slice(block, i, 1);
        ksv_model_accumulate(model, whole_tiles, model->count, &sample, &predictions[i]);
        double weight = step_size * (block->y[i] - predictions[i]);
        ksv_model_add(model, block, i, learner->steps++, weight);
        learner->updates += weight != 0;
        learner->squared_norm += weight * (2 * predictions[i] + weight);
    }
}

const ksv_learner_type ksv_klms_learner = {
    {"klms", "Kernel least mean squares: every sample becomes a centre", KSV_SINGH,
     KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_step_size_param)},
    .cost = cost,
    .start = start,
    .learn = learn};
