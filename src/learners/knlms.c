/* Richard, Bermudez and Honeine, Online prediction of time series data with kernels, 2009.
 *
 * Kernel normalised LMS. A sample becomes a centre if its largest kernel value is at most
 * `coherence`. Then
 *
 *     α += μ·e·k / (ridge + kᵀk).
 *
 * A step costs m. */
#include "learners/filter.h"

const ksv_learner_type ksv_knlms_learner = {
    .about = {.name = "knlms",
              .summary = "Kernel normalised LMS with a coherence test for new centres",
              .paper = "Richard, Bermudez and Honeine, Online prediction of time series data with "
                       "kernels, 2009",
              .params =
                  KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_small_step_param, &ksv_coherence_param,
                             &ksv_divisor_ridge_param, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(ksv_knlms),
    .cost = ksv_dictionary_cost,
    .start = ksv_knlms_start,
    .learn_one = ksv_knlms_step};
