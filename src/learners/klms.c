/* Singh, Ahuja and Moulin, Online learning with kernels: overcoming the growing sum problem, 2012.
 * As in equation 16 there.
 *
 * Kernel least mean squares: each sample becomes a centre with the weight μ·e.
 *
 * With `correntropy: w`, it learns from e·exp(−e²/(2w²)) in place of e, and so ignores outliers.
 * `qklms` and `rff_klms` can do the same.
 *
 * A step costs m. */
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
