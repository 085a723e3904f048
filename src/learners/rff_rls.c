/* Recursive least squares on random Fourier features: a belief (w, S) that starts at (0, I). */
#include "learners/learner.h"
#include "solvers/belief.h"

typedef struct {
    ksv_belief belief;
    double ridge, forgetting;
} rls;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    return ksv_stream_cost(shape,
                           (ksv_row_work){.terms = ksv_number(settings, "features"),
                                          .sweeps = ksv_number(settings, "forgetting") < 1 ? 3 : 2,
                                          .triangles = 1});
}

static void start(ksv_learner *learner) {
    rls *self = learner->state;
    *self = (rls){.belief = ksv_belief_new(learner->scope, learner->model.count),
                  .ridge = ksv_number(&learner->settings, "ridge"),
                  .forgetting = ksv_number(&learner->settings, "forgetting")};
    self->belief.mean = learner->model.weights;
}

static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    const ksv_model *model = &learner->model;
    rls *self = learner->state;
    for (size_t i = 0; i < block->count; i++) {
        const double *psi = ksv_model_features(model, block, i);
        predictions[i] = ksv_model_value(model, psi);
        ksv_belief_forget(&self->belief, self->forgetting, NULL);
        double variance = ksv_belief_variance(&self->belief, psi);
        ksv_belief_condition(&self->belief, block->y[i] - sqrt(self->forgetting) * predictions[i],
                             variance + self->ridge);
        learner->updates = ++learner->steps;
    }
}

static void keep(ksv_learner *learner, ksv_archive *archive) {
    ksv_belief_keep(&((rls *)learner->state)->belief, archive, learner->model.count);
}

const ksv_learner_type ksv_rff_rls_learner = {
    .about = {.name = "rff_rls",
              .summary = "Recursive least squares on random Fourier features, which can forget",
              .paper = KSV_RAHIMI,
              .params =
                  KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_noise_ridge_param,
                             &ksv_forgetting_param, &ksv_features_param, &ksv_map_param)},
    .model = KSV_RANDOM_FEATURES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .state_size = sizeof(rls),
    .keep = keep,
    .cost = cost,
    .forgets = ksv_has_forgetting,
    .start = start,
    .learn = learn};
