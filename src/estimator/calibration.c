#include "estimator/calibration.h"

#include "numeric/select.h"
#include "solvers/state.h"

#define MOST_ROWS ((size_t)8192)

static size_t width_of(const ksv_encoding *encoding) {
    return encoding->outputs + encoding->is_classification;
}

void ksv_calibration_add(ksv_scope *scope, ksv_calibration *self, const ksv_encoding *encoding,
                         const double *values, const double *targets) {
    size_t width = width_of(encoding);
    if (isnan(*values))
        return;
    if (self->count == MOST_ROWS) {
        self->count /= 2;
        memcpy(self->rows, self->rows + self->count * width, self->count * width * sizeof(double));
    }
    self->rows = ksv_grow(scope, self->rows, (self->count + 1) * width, sizeof(double));
    double *row =
        memcpy(self->rows + self->count++ * width, values, encoding->outputs * sizeof(double));
    if (encoding->is_classification)
        row[encoding->outputs] = (double)ksv_class_of(targets, encoding->outputs);
}

void ksv_calibration_keep(ksv_calibration *self, ksv_archive *archive,
                          const ksv_encoding *encoding) {
    if (archive->put ? self->noise != NULL : ksv_is_kept(archive, "residuals"))
        ksv_keep_vector(archive, "residuals", &self->noise, encoding->outputs);
    if (archive->put ? self->count == 0 : !ksv_is_kept(archive, "calibration_count"))
        return;
    ksv_keep_count(archive, "calibration_count", &self->count);
    ksv_as_count(archive, "calibration_count", (double)self->count, MOST_ROWS);
    ksv_keep_vector(archive, "calibration", &self->rows, self->count * width_of(encoding));
}

double ksv_calibrated_factor(const ksv_calibration *self, size_t outputs, size_t output) {
    double squares = 0;
    for (size_t i = 0; i < self->count; i++)
        squares += self->rows[i * outputs + output] * self->rows[i * outputs + output];
    return self->count ? sqrt(squares / (double)self->count) : 1;
}

/* A new score is as likely to fall into any of the count + 1 gaps. Beyond the last, the tail is
 * taken as normal. */
double ksv_calibrated_quantile(ksv_scope *scope, const ksv_calibration *self, size_t outputs,
                               size_t output, double level) {
    double normal =
        ksv_calibrated_factor(self, outputs, output) * -ksv_normal_quantile((1 - level) / 2);
    if (self->count == 0)
        return normal;
    double *scores = ksv_alloc(scope, self->count, sizeof *scores);
    for (size_t i = 0; i < self->count; i++)
        scores[i] = self->rows[i * outputs + output];
    size_t rank = (size_t)ceil(level * (double)(self->count + 1));
    double score = ksv_select(scores, self->count, ksv_min(rank, self->count) - 1);
    ksv_release(scores);
    return rank > self->count ? fmax(score, normal) : score;
}
