/* Bouboulis and Theodoridis, Extension of Wirtinger's calculus to reproducing kernel Hilbert spaces
 * and the complex kernel LMS, 2011.
 *
 * Each complex sample z becomes a centre with the complex weight μ·e/κ(z, z). Here κ is any real
 * kernel of the real and imaginary parts.
 *
 * With a radial kernel, it predicts what `klms` does on the same scaled rows, but finds each kernel
 * value once for both parts. A step costs m. The rule was not checked against the paper's full
 * text. */
#include "learners/complex_filter.h"

/* The whole tiles of centres that precede the block are summed for all its samples at once. */
static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    ksv_model *model = &learner->model;
    size_t known = ksv_complex_admit(learner, block), early = known / KSV_TILE * KSV_TILE;
    memset(predictions, 0, 2 * block->count * sizeof *predictions);
    ksv_model_accumulate(model, 0, early, block, predictions);
    for (size_t i = 0; i < block->count; i++) {
        ksv_samples sample = ksv_slice(block, i, 1);
        double *value = predictions + 2 * i, change[2];
        ksv_model_accumulate(model, early, known + i, &sample, value);
        ksv_complex_step(learner, block, i, value, change);
        for (size_t k = 0; k < 2; k++) {
            double weight = ksv_model_weights(model, k)[known + i] =
                ksv_normalised_weight(&model->kernel, block, i, change[k]);
            learner->squared_norm += weight * (2 * value[k] + change[k]);
        }
    }
}

/* The sum of the imaginary part. */
static double operations(const ksv_learner *learner) {
    return 2 * (double)learner->model.count;
}

const ksv_learner_type ksv_complexified_klms_learner = {
    .about = {.name = "complexified_klms",
              .summary = "KLMS for complex signals, with a real kernel and complex weights",
              .paper = KSV_BOUBOULIS,
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_step_size_param,
                                   &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .numerics_version = 1,
    KSV_COMPLEX_FILTER,
    .cost = ksv_complex_cost,
    .arithmetic = {.other = operations},
    .start = ksv_complex_start,
    .learn = learn};
