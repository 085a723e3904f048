#include "estimator/answers.h"
#include "solvers/posterior.h"

double ksv_noise_ridge(const ksv_learner *learner) {
    return learner->type->has_power ? ksv_number(&learner->settings, "ridge") : 0;
}

/* Of a trend alone: the variance of its value over that of the noise, were the inputs uncorrelated.
 */
static void find_leverages(const ksv_estimator *self, const ksv_samples *scaled,
                           double *leverages) {
    const ksv_geometry *geometry = self->geometry;
    for (size_t i = 0; i < scaled->count; i++) {
        double squares = 1;
        for (size_t k = 0; k < scaled->inputs; k++) {
            double u = geometry->slopes[k] != 0
                           ? ksv_warped(&geometry->warps[k], ksv_row(scaled, i)[k])
                           : 0;
            squares += u * u;
        }
        leverages[i] = squares / (double)ksv_max(1, self->description.training_rows);
    }
}

/* Before the link: the deviation of the function, and the reach of an interval for a new row. */
typedef struct {
    double *deviations, *reaches;
} widths;

static void measure_part(ksv_scope *scope, const ksv_estimator *self, const ksv_asked *rows,
                         size_t index, double level, widths out) {
    const ksv_model *model = &self->learner->model, *part = ksv_part_of(model, index);
    const ksv_calibration *calibration = &self->calibration;
    ksv_posterior posterior = ksv_posterior_of(scope, part, ksv_noise_ridge(self->learner));
    bool is_chosen = ksv_chooses(&self->learner->settings),
         is_trend = is_chosen && part->count == 0;
    double *powers = ksv_alloc(scope, rows->prepared.count, sizeof *powers);
    if (is_trend)
        find_leverages(self, &rows->scaled, powers);
    else
        ksv_posterior_powers(scope, &posterior, &rows->prepared, powers);
    for (size_t own = 0, output = index; own < part->outputs; own++, output++) {
        double residual = calibration->noise ? calibration->noise[output] : 0,
               signal = is_trend ? residual : ksv_posterior_signal(&posterior, own);
        double noise = is_trend
                           ? residual
                           : fmax(signal * sqrt(fmax(posterior.ridge, KSV_POWER_FLOOR)), residual);
        double factor = ksv_calibrated_factor(scope, calibration, model->outputs, output),
               quantile =
                   ksv_calibrated_quantile(scope, calibration, model->outputs, output, level);
        for (size_t i = 0; i < rows->prepared.count; i++) {
            double deviation = signal * sqrt(powers[i]);
            out.deviations[i * model->outputs + output] = factor * deviation;
            out.reaches[i * model->outputs + output] =
                quantile * sqrt(deviation * deviation + noise * noise);
        }
    }
}

/* The sums moved by so much, in the data's units. They are medians, so they get no lift. Beyond the
 * targets that were learnt, the link may go on straight or curved, and the bars span both. */
static double *moved(ksv_scope *scope, const ksv_estimator *self, const ksv_asked *rows,
                     const double *by, double sign) {
    const ksv_model *model = &self->learner->model;
    double *values = ksv_alloc(scope, rows->prepared.count, model->outputs * sizeof *values);
    for (size_t i = 0; i < rows->prepared.count * model->outputs; i++)
        values[i] = rows->sums[i] + sign * by[i] - model->link.lift;
    (sign > 0 ? ksv_unlink_freely : ksv_unlink)(&model->link, values, rows->prepared.count);
    ksv_estimator_restore(self, &rows->prepared, values);
    return values;
}

void ksv_error_bars_of(ksv_scope *scope, const ksv_estimator *self, const ksv_asked *rows,
                       const ksv_answers *wanted) {
    const double any_level = 0.5;
    const ksv_model *model = &self->learner->model;
    size_t size = rows->prepared.count * model->outputs;
    widths found = {.deviations = ksv_alloc(scope, size, sizeof(double)),
                    .reaches = ksv_alloc(scope, size, sizeof(double))};
    for (size_t p = 0; p < ksv_part_count(model); p++) {
        ksv_scope *brief = ksv_scope_child(scope);
        measure_part(brief, self, rows, p, wanted->lows ? wanted->level : any_level, found);
        ksv_scope_free(brief);
    }
    const double *above = moved(scope, self, rows, found.deviations, 1),
                 *below = moved(scope, self, rows, found.deviations, -1);
    for (size_t i = 0; i < size && wanted->deviations; i++)
        wanted->deviations[i] = fabs(above[i] - below[i]) / 2;
    above = moved(scope, self, rows, found.reaches, 1);
    below = moved(scope, self, rows, found.reaches, -1);
    for (size_t i = 0; i < size && wanted->lows; i++) {
        wanted->lows[i] = fmin(rows->values[i], fmin(above[i], below[i]));
        wanted->highs[i] = fmax(rows->values[i], fmax(above[i], below[i]));
    }
}
