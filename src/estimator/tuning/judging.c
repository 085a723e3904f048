#include "estimator/tuning/judging.h"

#include "estimator/tuning/teaching.h"

enum { ALL_CENTRES = 1200, CENTRES = 512, ROWS = 8192 };

static const double *predictions_of(const ksv_judge *self, ksv_guess *guess) {
    const ksv_syllabus *syllabus = self->syllabus;
    if (guess->predictions)
        return guess->predictions;
    ksv_choice choice = ksv_guess_choice(self->scope, self->tuning, guess);
    ksv_syllabus shorter = {
        .rows = syllabus->rows, .learning = syllabus->learning, .checking = syllabus->judging};
    return guess->predictions =
               ksv_rehearse(self->scope, self->tuning, &choice, shorter,
                            syllabus->learning <= ALL_CENTRES ? SIZE_MAX : CENTRES, ROWS)
                   .values;
}

static double target_of(const ksv_judge *self, size_t index, size_t output) {
    return ksv_targets(self->tuning->train,
                       self->syllabus->rows[self->syllabus->learning + index])[output];
}

double ksv_preference(const ksv_judge *self, ksv_guess *fresh, ksv_guess *old) {
    size_t count = self->syllabus->judging;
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

double ksv_judged_lift(const ksv_judge *self, ksv_guess *guess) {
    const double *predictions = predictions_of(self, guess);
    double origin = guess->link.anchor - guess->link.softness, wanted = 0, found = 0;
    for (size_t i = 0; i < self->syllabus->judging; i++) {
        wanted += target_of(self, i, 0) - origin;
        found += predictions[i] - origin;
    }
    return wanted / found > 0 ? ksv_log(wanted / found) : 0;
}
