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
#include "learners/rff_rls.h"

static void start(ksv_learner *learner) {
    const ksv_rls *self = learner->state;
    ksv_rls_start(learner);
    learner->model.belief = &self->belief;
    learner->model.noise = self->ridge;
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
    .state_size = sizeof(ksv_rls),
    .arithmetic = {.squares = 3},
    .cost = ksv_recursion_cost,
    .start = start,
    .learn = ksv_rls_learn,
    .serialise = ksv_rls_serialise};
