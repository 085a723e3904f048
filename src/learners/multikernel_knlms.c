/* Yukawa, Multikernel adaptive filtering, 2012.
 *
 * `knlms` with a weight for each pair of a centre and one of the `widths`.
 *
 * A step costs m for each length scale. */
#include "learners/filter.h"

static void start(ksv_learner *learner) {
    ksv_knlms_start(learner);
    ksv_take_widths(learner, true);
}

const ksv_learner_type ksv_multikernel_knlms_learner = {
    .about = {.name = "multikernel_knlms",
              .summary = "Kernel normalised LMS with several length scales at each centre",
              .paper = "Yukawa, Multikernel adaptive filtering, 2012",
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_widths_param,
                                   &ksv_small_step_param, &ksv_coherence_param,
                                   &ksv_divisor_ridge_param, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(ksv_knlms),
    .cost = ksv_dictionary_cost,
    .start = start,
    .learn_one = ksv_knlms_step};
