/* Least mean squares on random Fourier features: w += μ·e·ψ(x).
 * Singh, Ahuja and Moulin, section 5. */
#include "learners/learner.h"

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape) {
    double features = ksv_number(settings, "features");
    return (ksv_cost){.evaluations = features * (double)shape->train,
                      .bytes = 8 * features * (double)(shape->inputs + 6),
                      .terms = features};
}

static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    ksv_model *model = &learner->model;
    const ksv_loops *loops = model->kernel.loops;
    double step_size = ksv_number(&learner->settings, "step_size");
    size_t length = ksv_padded(model->count), batch = ksv_model_feature_rows(model);
    for (size_t i = 0; i < block->count; i++, learner->steps++) {
        if (i % batch == 0) {
            ksv_samples rows = ksv_slice(block, i, ksv_min(batch, block->count - i));
            ksv_features_by_row(model->features, &rows, model->scratch);
        }
        const double *psi = model->scratch + i % batch * length;
        predictions[i] = loops->dot(model->weights, psi, length);
        loops->add_scaled(model->weights, psi, length, step_size * (block->y[i] - predictions[i]));
        learner->updates += block->y[i] != predictions[i];
    }
}

const ksv_learner_type ksv_rff_klms_learner = {
    {"rff_klms", "Least mean squares on random Fourier features: constant time and memory",
     KSV_SINGH,
     KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_step_size_param,
                &ksv_features_param, &ksv_map_param)},
    .cost = cost,
    .learn = learn};
