/* Kernel least mean squares: each sample becomes a centre with weight μ·e. Singh, Ahuja and Moulin,
 * equation 16. */
#include "learners/descent.h"

const ksv_learner_type ksv_klms_learner = {
    .about = {.name = "klms",
              .summary = "Kernel least mean squares: every sample becomes a centre",
              .paper = KSV_SINGH,
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_step_size_param,
                                   &ksv_correntropy_param, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    KSV_BY_DESCENT(ksv_lms_rule)};
