/* NORMA: shrink the old weights, add a centre with weight −μ·l′, and keep the newest. Singh, Ahuja
 * and Moulin, equation 9. */
#include "learners/descent.h"

static const ksv_param window = {
    "window",        KSV_INTEGER, "none",    "keep only this many of the newest centres",
    .unset = "none", .min = 1,    .max = 1e9};

static bool forgets(const ksv_settings *settings) {
    return ksv_setting(settings, "window")->is_set;
}

const ksv_learner_type ksv_norma_learner = {
    {"norma", "Regularised gradient descent on any loss, with an optional window",
     "Kivinen, Smola and Williamson, Online learning with kernels, 2004",
     KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_any_step_size_param,
                &ksv_decay_param, &ksv_loss_param, &ksv_loss_width_param, &window)},
    .numerics_version = 1,
    .forgets = forgets,
    KSV_BY_DESCENT};
