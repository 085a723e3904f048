#include "plugins/steps.h"

#include "learners/greedy.h"

static const ksv_param epsilon = {
    .name = "epsilon",
    .type = KSV_REAL,
    .fallback = "0",
    .help = "stop when no training row has a larger residual; 0 means never",
    .search = {.kind = KSV_SIZE}};

/* The kernel's default is that of `greedy`, so that the two compare as they are. */
const ksv_param *const *ksv_step_params(ksv_model_kind model) {
    static const ksv_param *const of_centres[] = {&ksv_rough_kernel_param, &ksv_sigma_param,
                                                  &ksv_max_steps_param,    &epsilon,
                                                  &ksv_degree_param,       NULL};
    static const ksv_param *const of_own[] = {&ksv_max_steps_param, &epsilon, NULL};
    static const ksv_param *const of_features[] = {&ksv_smooth_kernel_param,
                                                   &ksv_sigma_param,
                                                   &ksv_features_param,
                                                   &ksv_map_param,
                                                   &ksv_max_steps_param,
                                                   &epsilon,
                                                   NULL};
    return model == KSV_RANDOM_FEATURES ? of_features : model == KSV_CENTRES ? of_centres : of_own;
}

/* Until the last steps, the first tile settles it. */
static bool is_within(const ksv_learner *learner, double tolerance) {
    const ksv_samples *rows = learner->train;
    double values[KSV_TILE];
    for (size_t first = 0; first < rows->count; first += KSV_TILE) {
        ksv_samples tile = ksv_slice(rows, first, ksv_min(KSV_TILE, rows->count - first));
        ksv_model_predict(&learner->model, &tile, values);
        for (size_t i = 0; i < tile.count; i++)
            if (!(fabs(tile.y[i] - values[i]) <= tolerance))
                return false;
    }
    return true;
}

void ksv_plugin_step(ksv_learner *learner, bool (*take)(ksv_learner *learner)) {
    size_t planned = ksv_learner_planned_steps(&learner->settings, learner->train->count);
    double tolerance = ksv_number(&learner->settings, "epsilon");
    ksv_learner_report(learner, (double)learner->steps / (double)planned);
    if (!take(learner)) {
        learner->outcome = KSV_FINISHED;
        return;
    }
    learner->steps++;
    if (!ksv_learner_is_finite(learner))
        learner->outcome = KSV_DIVERGED;
    else if (tolerance > 0 && is_within(learner, tolerance))
        learner->outcome = KSV_CONVERGED;
}

ksv_cost ksv_steps_cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)settings;
    ksv_cost cost = ksv_greedy_cost(shape, steps, false);
    cost.bytes += cost.sharded_bytes;
    cost.sharded_bytes = cost.collectives = 0;
    return cost;
}
