#include "selection/auto/comparison.h"

#include "selection/auto/validation_fit.h"

enum { ALL_CENTRES = 1200, CENTRES = 512, ROWS = 8192 };

static const double *predictions_of(const ksv_comparison *self, ksv_candidate *candidate) {
    const ksv_split *split = self->split;
    ksv_optimiser *optimiser = self->optimiser;
    if (candidate->predictions)
        return candidate->predictions;
    if (split->validation == 0)
        return candidate->predictions = ksv_leave_out(optimiser, candidate, &optimiser->full);
    ksv_choice choice = ksv_candidate_choice(optimiser->scope, &optimiser->tuning, candidate);
    ksv_split shorter = {
        .rows = split->rows, .training = split->training, .test = split->validation};
    return candidate->predictions =
               ksv_validation_fit(optimiser->scope, &optimiser->tuning, &choice, shorter,
                                  split->training <= ALL_CENTRES ? SIZE_MAX : CENTRES, ROWS)
                   .values;
}

double ksv_squared_error(const ksv_samples *rows, const double *values) {
    double total = 0;
    for (size_t i = 0; i < rows->count; i++)
        for (size_t k = 0; k < ksv_outputs(rows); k++) {
            double error = (*values++ - ksv_targets(rows, i)[k]) * ksv_output_weight(rows, k);
            total += ksv_weight_of(rows, i) * error * error;
        }
    return total;
}

double ksv_t_of(ksv_scope *scope, const ksv_samples *rows, const double *fresh, const double *old,
                size_t first, size_t end) {
    double *gains = ksv_alloc(scope, rows->count, sizeof *gains), sum = 0, size = 0, squares = 0,
           total = ksv_total_weight(rows);
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t k = first, at = i * rows->outputs + k; k < end; k++, at++)
            gains[i] += ksv_output_weight(rows, k) * (old[at] - fresh[at]) *
                        ksv_output_weight(rows, k) * (old[at] + fresh[at] - 2 * rows->y[at]);
        sum += ksv_weight_of(rows, i) * gains[i];
        size = fmax(size, fabs(gains[i]));
    }
    for (size_t i = 0; i < rows->count; i++) {
        double deviation = ksv_weight_of(rows, i) * (gains[i] - sum / total) /
                           size; /* fourth powers could overflow */
        squares += deviation * deviation;
    }
    ksv_release(gains);
    return sum == 0 || isnan(sum) ? 0 : sum / size / sqrt(squares);
}

double ksv_paired_t(const ksv_comparison *self, ksv_candidate *fresh, ksv_candidate *old) {
    const ksv_split *split = self->split;
    const ksv_optimiser *optimiser = self->optimiser;
    ksv_samples rows = optimiser->full.rows;
    if (split->validation > 0) {
        rows = *optimiser->tuning.train;
        rows.inputs = 0; /* which are not needed */
        rows = ksv_pick_rows(optimiser->scope, &rows, split->rows + split->training,
                             split->validation);
    }
    const double *before = predictions_of(self, old);
    return ksv_t_of(optimiser->scope, &rows, predictions_of(self, fresh), before, 0, rows.outputs);
}
