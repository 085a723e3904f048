/* Recursive least squares on random Fourier features: a belief (w, S) that starts at (0, I). */
#include "learners/learner.h"
#include "solvers/recursion.h"

typedef struct {
    ksv_recursion belief;
    double ridge, forgetting;
} rls;

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    return ksv_stream_cost(
        shape,
        (ksv_row_work){.terms = ksv_number(settings, "features"), .sweeps = 1, .triangles = 2});
}

static void start(ksv_learner *learner) {
    rls *self = learner->state;
    *self = (rls){.belief = ksv_recursion_new(learner->scope, learner->model.kernel.loops,
                                              learner->model.count),
                  .ridge = ksv_number(&learner->settings, "ridge"),
                  .forgetting = ksv_number(&learner->settings, "forgetting")};
    self->belief.mean = learner->model.weights;
}

static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    const ksv_model *model = &learner->model;
    rls *self = learner->state;
    ksv_recursion *belief = &self->belief;
    for (size_t first = 0, count; first < block->count; first += count) {
        count = ksv_min(block->count - first, ksv_recursion_horizon(belief));
        for (size_t i = 0; i < count; i++)
            memcpy(ksv_recursion_row(belief, i), ksv_model_features(model, block, first + i),
                   model->count * sizeof(double));
        ksv_recursion_foresee(belief, 0, count, 0);
        for (size_t i = 0; i < count; i++) {
            double value = predictions[first + i] =
                ksv_model_value(model, ksv_recursion_row(belief, i));
            ksv_recursion_forget(belief, self->forgetting);
            double variance = ksv_recursion_variance(belief, i);
            ksv_recursion_condition(belief, block->y[first + i] - sqrt(self->forgetting) * value,
                                    variance + self->ridge);
            learner->updates = ++learner->steps;
        }
    }
}

static void keep(ksv_learner *learner, ksv_archive *archive) {
    ksv_recursion_keep(&((rls *)learner->state)->belief, archive, learner->model.count);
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
    .numerics_version = 2,
    .state_size = sizeof(rls),
    .keep = keep,
    .cost = cost,
    .forgets = ksv_has_forgetting,
    .start = start,
    .learn = learn};
