/* NORMA on random Fourier features, as Singh, Ahuja and Moulin propose in their conclusion. */
#include "learners/descent.h"

const ksv_learner_type ksv_rff_norma_learner = {
    {"rff_norma", "NORMA on random Fourier features",
     "Kivinen, Smola and Williamson, Online learning with kernels, 2004",
     KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_any_step_size_param,
                &ksv_decay_param, &ksv_loss_param, &ksv_loss_width_param, &ksv_features_param,
                &ksv_map_param)},
    .numerics_version = 1,
    KSV_BY_DESCENT};
