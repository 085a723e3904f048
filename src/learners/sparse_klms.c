/* KLMS that skips a sample whose feature is nearly in the span of the centres: P² ≤ threshold. */
#include "learners/learner.h"
#include "solvers/dictionary.h"

/* Only the centres teach anything, and the fewer the inputs, the sooner P² is small everywhere. */
static void check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    ksv_setting_fill(scope, settings, "threshold",
                     ksv_number_text(scope, ldexp(1, -(int)ksv_max(1, 120 / shape->inputs))));
}

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape) {
    (void)settings;
    return ksv_stream_cost(shape, ksv_guess_centres(shape), 1, 1);
}

static void start(ksv_learner *learner) {
    *(ksv_dictionary *)learner->state = ksv_dictionary_new(&learner->model, 0, false);
    learner->model.is_append_only = true;
    learner->squared_norm = 0;
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_projection seen = ksv_dictionary_project(learner->state, sample, 0);
    if (seen.power > ksv_number(&learner->settings, "threshold")) {
        double weight = ksv_number(&learner->settings, "step_size") * (sample->y[0] - seen.value);
        ksv_dictionary_add(learner->state, &seen, sample, 0, learner->steps);
        learner->model.weights[learner->model.count - 1] = weight;
        learner->squared_norm += weight * (2 * seen.value + weight);
        learner->updates += weight != 0;
    }
    return seen.value;
}

static void keep(ksv_learner *learner, ksv_archive *archive) {
    ksv_dictionary_keep(learner->state, archive);
}

static const ksv_param threshold = {"threshold",
                                    KSV_REAL,
                                    "auto",
                                    "a sample is skipped unless its power function P^2 is above "
                                    "this; auto is 2^(-120/inputs), rounded",
                                    .unset = "auto",
                                    .max = 1,
                                    .below_max = true};

const ksv_learner_type ksv_sparse_klms_learner = {
    {"sparse_klms", "KLMS that skips samples which the centres nearly span",
     "Pokharel, Liu and Principe, Kernel least mean square algorithm with constrained growth, 2009",
     KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_step_size_param, &threshold)},
    .numerics_version = 1,
    .state_size = sizeof(ksv_dictionary),
    .check = check,
    .keep = keep,
    .cost = cost,
    .start = start,
    .learn_one = learn_one};
