/* The warp of a skewed target, as a stage. The learner applies it to the targets itself. */
#include "solvers/target_warp.h"
#include "pipeline/stage.h"

/* The ends of an interval are medians, so they get no bias correction. Beyond the targets that were
 * learnt, the warp may go on straight or curved, and the interval spans both. */
static double restore(const void *state, size_t output, double value, int side) {
    (void)output;
    const ksv_target_warp *self = state;
    const double farthest = 100; /* which keeps it finite */
    value = side == 0 ? value : value - self->bias;
    return side <= 0
               ? ksv_unwarp(self, value)
               : self->anchor +
                     self->softness * (ksv_exp(fmin(value + self->bias, self->top + farthest)) - 1);
}

static double slope(const void *state, size_t output, double value) {
    (void)output;
    const ksv_target_warp *self = state;
    return self->softness * ksv_exp(fmax(0, fmin(value + self->bias, self->top)));
}

static void serialise(const void *self, const ksv_archive *archive) {
    ksv_serialise_array(archive,
                        (ksv_entry){.name = "link",
                                    .count = sizeof(ksv_target_warp) / sizeof(double),
                                    .values = self,
                                    .meaning = "anchor, softness, top and bias correction"});
}

static void *load(const ksv_archive *archive, size_t inputs, size_t outputs) {
    (void)inputs, (void)outputs;
    if (!ksv_is_stored(archive, "link"))
        return NULL;
    ksv_target_warp *self = ksv_alloc(archive->owner, 1, sizeof *self);
    serialise(self, archive);
    return self;
}

static void export(const void *self, ksv_code *source) {
    ksv_code_array(source, "warp", self, sizeof(ksv_target_warp) / sizeof(double));
    ksv_code_text(source, "    next(x, y);\n"
                          "    double t = *y + warp[3], within = fmax(0, fmin(t, warp[2]));\n"
                          "    *y = warp[0] + warp[1] * (exp(within) * (1 + t - within) - 1);\n");
}

const ksv_transform_type ksv_target_warp_transform = {.name = "target_warp",
                                                      .restore = restore,
                                                      .slope = slope,
                                                      .save = serialise,
                                                      .load = load,
                                                      .export = export};
