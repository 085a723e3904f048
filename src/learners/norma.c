/* Kivinen, Smola and Williamson, Online learning with kernels, 2004. As in equation 9 of Singh,
 * Ahuja and Moulin.
 *
 * The weights shrink by 1 − μ·`ridge`. The sample becomes a centre with the weight −μ times the
 * derivative of the loss in f, unless that is 0. The newest `window` centres are kept.
 *
 * The losses are `squared` ½e², `hinge` max(0, 1 − yf), `logistic` log(1 + exp(−yf)), and `huber`
 * and `epsilon_insensitive`, which bend at |e| = `loss_width`.
 *
 * A step costs m. */
#include "learners/descent.h"

static const ksv_param window = {.name = "window",
                                 .type = KSV_INTEGER,
                                 KSV_NONE_BY_DEFAULT,
                                 .help = "keep only this many of the newest centres",
                                 .min = 1,
                                 .max = 1e9,
                                 .search = {.kind = KSV_SIZE}};

static ksv_descent rule(const ksv_settings *settings) {
    ksv_descent own = ksv_norma_rule(settings);
    own.window = ksv_integer(settings, "window");
    return own;
}

static bool forgets(const ksv_settings *settings) {
    return ksv_setting(settings, "window")->is_set;
}

const ksv_learner_type ksv_norma_learner = {
    .about = {.name = "norma",
              .summary = "Regularised gradient descent on any loss, with an optional window",
              .paper = "Kivinen, Smola and Williamson, Online learning with kernels, 2004",
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_any_step_size_param,
                                   &ksv_decay_param, &ksv_loss_param, &ksv_loss_width_param,
                                   &window, &ksv_step_decay_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .forgets = forgets,
    KSV_BY_DESCENT(rule)};
