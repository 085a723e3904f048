/* Vovk, Competitive on-line statistics, 2001.
 *
 * The Vovk–Azoury–Warmuth forecaster on random Fourier features. It is ridge regression in which
 * the row to be predicted is already in the covariance. With A = `ridge`·I + Σψᵢψᵢᵀ and b = Σyᵢψᵢ,
 *
 *     f(x) = ψᵀ(A + ψψᵀ)⁻¹b = wᵀψ / (1 + ψᵀSψ/ridge),
 *
 * where w = A⁻¹b and S = `ridge`·A⁻¹ are the belief of `rff_rls`. So it is that learner's
 * prediction, shrunk towards 0 where it has seen little. Predictions, gradients and exported code
 * all include the shrinking, and exported code holds D²/2 more numbers. `rkhs_norm` is that of the
 * sum before it is shrunk.
 *
 * A step costs D², and so does a prediction. The rule was not checked against the paper's full
 * text. */
#include "learners/learner.h"
#include "solvers/recursion.h"

static void start(ksv_learner *learner) {
    ksv_model *model = &learner->model;
    ksv_recursion *belief = learner->state;
    *belief = ksv_recursion_new(learner->scope, model->kernel.loops, model->count);
    belief->mean = model->weights;
    model->belief = belief;
    model->noise = ksv_number(&learner->settings, "ridge");
}

static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    const ksv_model *model = &learner->model;
    ksv_recursion *belief = learner->state;
    for (size_t done = 0; done < block->count;) {
        size_t count = ksv_min(block->count - done, ksv_recursion_horizon(belief));
        for (size_t i = 0; i < count; i++)
            memcpy(ksv_recursion_row(belief, i), ksv_model_features(model, block, done + i),
                   model->count * sizeof(double));
        ksv_recursion_foresee(belief, 0, count, 0);
        for (size_t i = 0; i < count; i++, done++) {
            double sum = ksv_model_value(model, ksv_recursion_row(belief, i)),
                   variance = ksv_recursion_variance(belief, i);
            predictions[done] = sum / (1 + variance / model->noise);
            ksv_recursion_condition(belief, block->y[done] - sum,
                                    variance + model->noise / ksv_weight_of(block, done));
            learner->updates = ++learner->steps;
        }
    }
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    ksv_recursion_serialise(learner->state, archive, learner->model.count);
}

const ksv_learner_type ksv_rff_vaw_learner = {
    .about = {.name = "rff_vaw",
              .summary = "Vovk-Azoury-Warmuth: rff_rls, shrunk towards 0 where it knows little",
              .paper = "Vovk, Competitive on-line statistics, 2001",
              .params = KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param,
                                   &ksv_noise_ridge_param, &ksv_features_param, &ksv_map_param)},
    .model = KSV_RANDOM_FEATURES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(ksv_recursion),
    .arithmetic = {.squares = 3},
    .cost = ksv_recursion_cost,
    .start = start,
    .learn = learn,
    .serialise = serialise};
