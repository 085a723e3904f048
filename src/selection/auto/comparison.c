#include "selection/auto/comparison.h"

#include "selection/auto/validation_fit.h"

enum { ALL_CENTRES = 1200, CENTRES = 512, ROWS = 8192 };

static const double *predictions_of(const ksv_comparison *self, ksv_candidate *candidate) {
    const ksv_split *split = self->split;
    if (candidate->predictions)
        return candidate->predictions;
    ksv_choice choice = ksv_candidate_choice(self->scope, self->tuning, candidate);
    ksv_split shorter = {
        .rows = split->rows, .training = split->training, .test = split->validation};
    return candidate->predictions =
               ksv_validation_fit(self->scope, self->tuning, &choice, shorter,
                                  split->training <= ALL_CENTRES ? SIZE_MAX : CENTRES, ROWS)
                   .values;
}

static double target_of(const ksv_comparison *self, size_t index, size_t output) {
    return ksv_targets(self->tuning->train,
                       self->split->rows[self->split->training + index])[output];
}

double ksv_paired_t(const ksv_comparison *self, ksv_candidate *fresh, ksv_candidate *old) {
    size_t count = self->split->validation;
    if (count == 0)
        return 0;
    const double *before = predictions_of(self, old), *after = predictions_of(self, fresh);
    double *gains = ksv_alloc(self->scope, count, sizeof *gains), sum = 0, size = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < ksv_outputs(self->tuning->train); k++, before++, after++) {
            double weight = ksv_weight_of(self->tuning->train, k);
            gains[i] += weight * (*before - *after) * weight *
                        (*before + *after - 2 * target_of(self, i, k));
        }
        sum += gains[i];
        size = fmax(size, fabs(gains[i]));
    }
    for (size_t i = 0; i < count; i++) {
        double deviation =
            (gains[i] - sum / (double)count) / size; /* fourth powers could overflow */
        squares += deviation * deviation;
    }
    ksv_release(gains);
    return sum == 0 ? 0 : sum / size / sqrt(squares);
}

double ksv_bias_correction(const ksv_comparison *self, ksv_candidate *candidate) {
    const double *predictions = predictions_of(self, candidate);
    double origin = candidate->target_warp.anchor - candidate->target_warp.softness, wanted = 0,
           found = 0;
    for (size_t i = 0; i < self->split->validation; i++) {
        wanted += target_of(self, i, 0) - origin;
        found += predictions[i] - origin;
    }
    return wanted / found > 0 ? ksv_log(wanted / found) : 0;
}
