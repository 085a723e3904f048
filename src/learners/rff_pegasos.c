/* PEGASOS on random Fourier features, as Singh, Ahuja and Moulin propose in their conclusion. */
#include "learners/descent.h"

const ksv_learner_type ksv_rff_pegasos_learner = {
    {"rff_pegasos", "PEGASOS on random Fourier features",
     "Shalev-Shwartz, Singer and Srebro, Pegasos, 2007",
     KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_pegasos_ridge_param,
                &ksv_features_param, &ksv_map_param)},
    .numerics_version = 1,
    KSV_BY_DESCENT};
