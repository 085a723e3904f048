/* Recursive least squares on random Fourier features: a belief (w, S) that starts at (0, I). */
#include "learners/learner.h"
#include "solvers/belief.h"

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape) {
    return ksv_stream_cost(shape, ksv_number(settings, "features"),
                           ksv_number(settings, "forgetting") < 1 ? 3 : 2, 1);
}

static void start(ksv_learner *learner) {
    ksv_belief *belief = learner->state;
    *belief = ksv_belief_new(learner->scope, learner->model.count);
    belief->mean = learner->model.weights;
}

static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    const ksv_model *model = &learner->model;
    double ridge = ksv_number(&learner->settings, "ridge"),
           forgetting = ksv_number(&learner->settings, "forgetting");
    for (size_t i = 0; i < block->count; i++) {
        const double *psi = ksv_model_features(model, block, i);
        predictions[i] = ksv_model_value(model, psi);
        ksv_belief_forget(learner->state, forgetting, NULL);
        double variance = ksv_belief_variance(learner->state, psi);
        ksv_belief_condition(learner->state, block->y[i] - sqrt(forgetting) * predictions[i],
                             variance + ridge);
        learner->updates = ++learner->steps;
    }
}

static void keep(ksv_learner *learner, ksv_archive *archive) {
    ksv_belief_keep(learner->state, archive, learner->model.count);
}

const ksv_learner_type ksv_rff_rls_learner = {
    {"rff_rls", "Recursive least squares on random Fourier features, which can forget", KSV_RAHIMI,
     KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_noise_ridge_param,
                &ksv_forgetting_param, &ksv_features_param, &ksv_map_param)},
    .numerics_version = 1,
    .state_size = sizeof(ksv_belief),
    .keep = keep,
    .cost = cost,
    .forgets = ksv_has_forgetting,
    .start = start,
    .learn = learn};
