/* Bouboulis and Theodoridis, Extension of Wirtinger's calculus to reproducing kernel Hilbert spaces
 * and the complex kernel LMS, 2011.
 *
 * Each complex sample z becomes a centre with the weight α = μ·e/κ(z, z), on the complex Gaussian
 * kernel
 *
 *     κ(z, c) = exp(−Σ(zₖ − conj cₖ)² / (2·sigma²)).
 *
 * The model is holomorphic, so it cannot learn a function of conj z. The kernel is unbounded, as
 * κ(z, z) = exp(2·|Im z|²/`sigma`²). So a row whose imaginary parts are large beside `sigma` can
 * get a huge prediction.
 *
 * For the centre u + iv, a model file holds β = α·exp((|v|² + i·u·v)/`sigma`²), with the real parts
 * as the first output. A step costs 3·m. The rule was not checked against the paper's full text. */

/* In the terms of solvers/complex_sum.h, β = μ·e/g(z). */
#include "learners/complex_filter.h"
#include "solvers/complex_sum.h"

static void start(ksv_learner *learner) {
    ksv_complex_start(learner);
    learner->model.answer = ksv_complex_answer;
}

/* |f|² grows by 2·Re(β̄·f(z)/g(z)) + |β|². */
static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    ksv_model *model = &learner->model;
    size_t known = ksv_complex_admit(learner, block), early = known / KSV_TILE * KSV_TILE;
    memset(predictions, 0, 2 * block->count * sizeof *predictions);
    ksv_complex_accumulate(model, 0, early, block, predictions);
    for (size_t i = 0; i < block->count; i++) {
        ksv_samples sample = ksv_slice(block, i, 1);
        double *value = predictions + 2 * i, change[2];
        ksv_complex_accumulate(model, early, known + i, &sample, value);
        const double sum[] = {value[0], value[1]};
        ksv_complex_amplify(model, sample.x, value);
        ksv_complex_step(learner, block, i, value, change);
        double complex weight = (change[0] + change[1] * I) * ksv_complex_gain(model, sample.x, -1);
        for (size_t k = 0; k < 2; k++) {
            double part = k == 0 ? creal(weight) : cimag(weight);
            ksv_model_weights(model, k)[known + i] = part;
            learner->squared_norm += part * (2 * sum[k] + part);
        }
    }
}

/* A term takes a Gaussian, and the cosine and sine of an angle. Those are as two random features.
 */
static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    ksv_cost total = ksv_complex_cost(settings, shape, steps);
    total.evaluations *= 3;
    return total;
}

/* As two more terms, which share one inner product where they would take two distances, and take
 * five more operations to be combined. */
static double operations(const ksv_learner *learner) {
    return (double)learner->model.count *
           (2 * ksv_term_operations(learner) - 4 * (double)learner->train->inputs + 5);
}

const ksv_learner_type ksv_pure_complex_klms_learner = {
    .about = {.name = "pure_complex_klms",
              .summary = "KLMS for complex signals, with the complex Gaussian kernel",
              .paper = KSV_BOUBOULIS,
              .params = KSV_PARAMS(&ksv_sigma_param, &ksv_step_size_param, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .numerics_version = 1,
    KSV_COMPLEX_FILTER,
    .cost = cost,
    .arithmetic = {.other = operations},
    .start = start,
    .learn = learn};
