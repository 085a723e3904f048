/* Singh, Ahuja and Moulin, Online learning with kernels: overcoming the growing sum problem, 2012.
 * As in section 5 there.
 *
 * Least mean squares on random Fourier features:
 *
 *     w += μ·e·ψ(x)
 *
 * A step costs D. */
#include "learners/descent.h"

const ksv_learner_type ksv_rff_klms_learner = {
    .about = {.name = "rff_klms",
              .summary = "Least mean squares on random Fourier features: constant time and memory",
              .paper = KSV_SINGH,
              .params = KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_step_size_param,
                                   &ksv_features_param, &ksv_map_param, &ksv_correntropy_param,
                                   &ksv_step_decay_param)},
    .model = KSV_RANDOM_FEATURES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    KSV_BY_DESCENT(ksv_lms_rule)};
