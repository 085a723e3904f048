/* The linear baseline: w += μ·e·x, divided by |x|² if normalized. */
#include "learners/descent.h"

static const ksv_param step_size = {"step_size", KSV_REAL, "0.01",
                                    "the length of each gradient step", .above_min = true};
static const ksv_param normalized = {"normalized", KSV_FLAG, "true", "divide each step by |x|^2"};

const ksv_learner_type ksv_lms_learner = {
    {"lms", "Linear least mean squares: the baseline without a kernel",
     "Widrow and Hoff, Adaptive switching circuits, 1960", KSV_PARAMS(&step_size, &normalized)},
    .numerics_version = 1,
    KSV_BY_DESCENT};
