/* Shalev-Shwartz, Singer and Srebro, Pegasos, 2007.
 *
 * `pegasos` on random Fourier features, as Singh, Ahuja and Moulin propose in their conclusion.
 *
 * A step costs D. */
#include "learners/descent.h"

const ksv_learner_type ksv_rff_pegasos_learner = {
    .about = {.name = "rff_pegasos",
              .summary = "PEGASOS on random Fourier features",
              .paper = "Shalev-Shwartz, Singer and Srebro, Pegasos, 2007",
              .params = KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param,
                                   &ksv_pegasos_ridge_param, &ksv_features_param, &ksv_map_param)},
    .model = KSV_RANDOM_FEATURES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    KSV_BY_DESCENT(ksv_pegasos_rule)};
