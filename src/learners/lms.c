/* Widrow and Hoff, Adaptive switching circuits, 1960.
 *
 * The linear baseline: w += μ·e·x, divided by |x|² if `normalized`.
 *
 * A step costs as much as there are inputs. */
#include "learners/descent.h"

static const ksv_param step_size = {.name = "step_size",
                                    .type = KSV_REAL,
                                    .fallback = "0.01",
                                    .help = "the length of each gradient step",
                                    .above_min = true,
                                    .search = {.kind = KSV_PLAIN_RANGE, .from = 1e-5, .to = 1.8}};
static const ksv_param normalized =
    KSV_FLAG_PARAM("normalized", "true", "divide each step by |x|^2");

static ksv_descent rule(const ksv_settings *settings) {
    ksv_descent own = ksv_lms_rule(settings);
    own.is_normalized = ksv_integer(settings, "normalized");
    return own;
}

const ksv_learner_type ksv_lms_learner = {
    .about = {.name = "lms",
              .summary = "Linear least mean squares: the baseline without a kernel",
              .paper = "Widrow and Hoff, Adaptive switching circuits, 1960",
              .params = KSV_PARAMS(&step_size, &normalized, &ksv_step_decay_param)},
    .model = KSV_INPUTS,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    KSV_BY_DESCENT(rule)};
