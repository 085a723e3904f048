/* Bouboulis and Theodoridis, Extension of Wirtinger's calculus to reproducing kernel Hilbert spaces
 * and the complex kernel LMS, 2011.
 *
 * `complexified_klms` on the real random features of its kernel, with complex weights:
 *
 *     w += μ·e·ψ(z)
 *
 * With a radial kernel, it predicts what `rff_klms` does on the same scaled rows, but finds each
 * feature once for both parts. A step costs D. The rule was not checked against the paper's full
 * text. */
#include "learners/complex_filter.h"

static void start(ksv_learner *learner) {
    ksv_complex_start(learner);
    ksv_model *model = &learner->model;
    *model =
        ksv_model_of_features(learner->scope, &model->kernel,
                              ksv_features_new(learner->scope, &learner->settings, &model->kernel,
                                               learner->train->inputs, learner->seed));
    model->outputs = 2;
    ksv_model_all_weights(model);
}

static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    ksv_model *model = &learner->model;
    const ksv_loops *loops = model->kernel.loops;
    size_t length = ksv_padded(model->count);
    for (size_t i = 0; i < block->count; i++) {
        const double *psi = ksv_model_features(model, block, i);
        double *value = predictions + 2 * i, change[2];
        for (size_t k = 0; k < 2; k++)
            value[k] = loops->dot(ksv_model_weights(model, k), psi, length);
        ksv_complex_step(learner, block, i, value, change);
        for (size_t k = 0; k < 2; k++)
            loops->add_scaled(ksv_model_weights(model, k), psi, length, change[k]);
    }
    learner->squared_norm = loops->dot(model->shared, model->shared, 2 * length);
}

/* The imaginary part takes two more multiply-adds a feature than rff_klms. */
static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    ksv_cost total =
        ksv_stream_cost(shape, (ksv_row_work){.terms = ksv_number(settings, "features")});
    total.flops += 4 * total.evaluations;
    return total;
}

static double operations(const ksv_learner *learner) {
    return 4 * (double)learner->model.count;
}

const ksv_learner_type ksv_complex_rff_klms_learner = {
    .about = {.name = "complex_rff_klms",
              .summary = "KLMS for complex signals on random Fourier features",
              .paper = KSV_BOUBOULIS,
              .params = KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_step_size_param,
                                   &ksv_features_param, &ksv_map_param, &ksv_step_decay_param)},
    .model = KSV_RANDOM_FEATURES,
    .numerics_version = 1,
    KSV_COMPLEX_FILTER,
    .cost = cost,
    .arithmetic = {.other = operations},
    .start = start,
    .learn = learn};
