#include "pipeline/improvement.h"

/* In the terms of any target warp, where errors are about normal, and with a maximum as the goal.
 */
typedef struct {
    ksv_acquisition acquisition;
    double *means, *deviations, best;
    bool has_kernel; /* else the deviations are those of a place far from all runs */
} improvement;

/* log(z·Φ(z) + φ(z)). Far below 0 that sum cancels, so its asymptotic series takes over. */
static double log_gain(double z) {
    const double far = -20, log_density = -(z * z + ksv_log(2 * KSV_PI)) / 2;
    return z > far ? ksv_log(z * ksv_erfc(-z / sqrt(2)) / 2 + ksv_exp(log_density))
                   : log_density + ksv_log((1 - 3 / (z * z)) / (z * z));
}

/* The logarithm still ranks the rows where the improvement itself is 0. */
static double worth(const ksv_acquisition *acquisition, size_t row, double power,
                    double first_power) {
    const improvement *self = (const improvement *)acquisition;
    double deviation =
        self->deviations[row] * sqrt(fmax(power, KSV_POWER_FLOOR) /
                                     (self->has_kernel ? fmax(first_power, KSV_POWER_FLOOR) : 1));
    return ksv_log(deviation) + log_gain((self->means[row] - self->best) / deviation);
}

static void pick(ksv_acquisition *acquisition, size_t row) {
    improvement *self = (improvement *)acquisition;
    self->best = fmax(self->best, self->means[row]);
}

static double raw_value(const ksv_pipeline *pipeline, double sum) {
    ksv_pipeline_unwarp(pipeline, &sum, 1, 0);
    return sum + ksv_target_shift(pipeline->scaling, 0);
}

/* The sum that gives this encoded target, by bisection. `sign` says how they go together. */
static double sum_for(const ksv_pipeline *pipeline, double target, double sign) {
    const size_t halvings = 64;
    double reach = 1 / KSV_LARGEST;
    while (reach < KSV_LARGEST &&
           (raw_value(pipeline, reach) > target) == (raw_value(pipeline, -reach) > target))
        reach *= 2;
    double low = -reach, high = reach;
    for (size_t i = 0; i < halvings; i++)
        *(sign * (raw_value(pipeline, (low + high) / 2) - target) < 0 ? &low : &high) =
            (low + high) / 2;
    return low;
}

ksv_acquisition *ksv_expected_improvement(ksv_scope *scope, const ksv_pipeline *pipeline,
                                          const ksv_samples *rows, bool maximises) {
    const ksv_learner *learner = ksv_learner_of(pipeline);
    const ksv_predictor *predictor = &pipeline->predictor;
    if (pipeline->schema->is_classification || pipeline->schema->outputs > 1 || rows->functionals)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "a goal needs a model of one number, and candidates for its value");
    if (!learner->type->has_power || !predictor->type->spread)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "a goal needs error bars, which %s cannot give; fit with auto",
                 learner->type->about.name);
    improvement self = {{worth, pick},
                        ksv_alloc(scope, rows->count, sizeof(double)),
                        ksv_alloc(scope, rows->count, sizeof(double)),
                        -INFINITY,
                        ksv_learner_size(learner) > 0};
    double noise, rise = raw_value(pipeline, 1) >= raw_value(pipeline, 0) ? 1 : -1,
                  sign = maximises ? rise : -rise,
                  record = (maximises ? pipeline->scaling->greatest
                                      : pipeline->scaling->least)[pipeline->schema->count];
    ksv_pipeline_sums(scope, pipeline, rows, self.means);
    predictor->type->spread(scope, predictor, rows, self.deviations, &noise);
    for (size_t i = 0; i < rows->count; i++) {
        self.means[i] *= sign;
        self.best = fmax(self.best, self.means[i]); /* for a file that holds no record */
        if (!self.has_kernel && pipeline->calibration.noise)
            self.deviations[i] = *pipeline->calibration.noise;
        self.deviations[i] = fmax(self.deviations[i], 1 / KSV_LARGEST);
    }
    self.best = isfinite(record) && !pipeline->scaling->lacks_target_ranges
                    ? sign * sum_for(pipeline, record, rise)
                    : self.best;
    return ksv_duplicate(scope, &self, 1, sizeof self);
}
