/* Kivinen, Smola and Williamson, Online learning with kernels, 2004.
 *
 * `norma` on random Fourier features, as Singh, Ahuja and Moulin propose in their conclusion.
 *
 * A step costs D. */
#include "learners/descent.h"

const ksv_learner_type ksv_rff_norma_learner = {
    .about = {.name = "rff_norma",
              .summary = "NORMA on random Fourier features",
              .paper = "Kivinen, Smola and Williamson, Online learning with kernels, 2004",
              .params =
                  KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_any_step_size_param,
                             &ksv_decay_param, &ksv_loss_param, &ksv_loss_width_param,
                             &ksv_features_param, &ksv_map_param, &ksv_step_decay_param)},
    .model = KSV_RANDOM_FEATURES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    KSV_BY_DESCENT(ksv_norma_rule)};
