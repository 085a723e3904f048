/* Kernel normalised LMS. A sample whose largest kernel value is at most the coherence becomes a
 * centre; then α += μ·e·k / (ridge + kᵀk). */
#include "learners/learner.h"

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape) {
    (void)settings;
    return ksv_stream_cost(shape, ksv_guess_centres(shape), 0, 0);
}

static double learn_one(ksv_learner *learner, const ksv_samples *sample) {
    ksv_model *model = &learner->model;
    const ksv_settings *settings = &learner->settings;
    double *k = ksv_model_column(model, sample, 0), value = ksv_model_value(model, k);
    double coherence = ksv_number(settings, "coherence");
    size_t close = 0;
    while (close < model->count && k[close] <= coherence)
        close++;
    if (close == model->count) {
        k[model->count] = ksv_kernel_diagonal(&model->kernel, sample, 0);
        ksv_model_add(model, sample, 0, learner->steps, 0);
    }
    size_t length = ksv_padded(model->count);
    double square = ksv_number(settings, "ridge") + model->kernel.loops->dot(k, k, length);
    if (square > 0)
        model->kernel.loops->add_scaled(model->weights, k, length,
                                        ksv_number(settings, "step_size") * (sample->y[0] - value) /
                                            square);
    learner->updates += sample->y[0] != value;
    return value;
}

static const ksv_param step_size = {
    "step_size",       KSV_REAL, "0.05",           "the share of each error that is corrected",
    .above_min = true, .max = 2, .below_max = true};
static const ksv_param coherence = {"coherence", KSV_REAL, "0.9",
                                    "a sample becomes a centre if no kernel value is above this",
                                    .max = 1};
static const ksv_param ridge = {"ridge", KSV_REAL, "0.01", "added to the step's divisor"};

const ksv_learner_type ksv_knlms_learner = {
    {"knlms", "Kernel normalised LMS with a coherence test for new centres",
     "Richard, Bermudez and Honeine, Online prediction of time series data with kernels, 2009",
     KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &step_size, &coherence, &ridge)},
    .numerics_version = 1,
    .cost = cost,
    .learn_one = learn_one};
