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
    if (archive->put ? self->run_count > 0 : ksv_is_kept(archive, "run_count")) {
        ksv_keep_count(archive, "run_count", &self->run_count);
        ksv_as_count(archive, "run_count", (double)self->run_count, KSV_MOST_RUNS);
        ksv_keep_vector(archive, "runs", &self->runs,
                        self->run_count * ksv_encoding_width(encoding));
    }
    if (archive->put ? self->count == 0 : !ksv_is_kept(archive, "calibration_count"))
        return;
    ksv_keep_count(archive, "calibration_count", &self->count);
    ksv_as_count(archive, "calibration_count", (double)self->count, MOST_ROWS);
    ksv_keep_vector(archive, "calibration", &self->rows, self->count * width_of(encoding));
}

static double normal_score(double level) {
    return -ksv_normal_quantile((1 - level) / 2);
}

/* A new score is as likely to fall into any of the count + 1 gaps. */
static size_t rank_of(const ksv_calibration *self, double level) {
    return (size_t)ceil(level * (double)(self->count + 1));
}

static double score_at(ksv_scope *scope, const ksv_calibration *self, size_t outputs, size_t output,
                       double level) {
    if (self->count == 0)
        return normal_score(level);
    double *scores = ksv_alloc(scope, self->count, sizeof *scores);
    for (size_t i = 0; i < self->count; i++)
        scores[i] = self->rows[i * outputs + output];
    double score = ksv_select(scores, self->count, ksv_min(rank_of(self, level), self->count) - 1);
    ksv_release(scores);
    return score;
}

/* From a quantile, since one wild score would rule a root mean square. */
double ksv_calibrated_factor(ksv_scope *scope, const ksv_calibration *self, size_t outputs,
                             size_t output) {
    const double level = 0.9;
    return score_at(scope, self, outputs, output, level) / normal_score(level);
}

/* Beyond the last score, the tail is taken as normal. */
double ksv_calibrated_quantile(ksv_scope *scope, const ksv_calibration *self, size_t outputs,
                               size_t output, double level) {
    double score = score_at(scope, self, outputs, output, level);
    if (rank_of(self, level) <= self->count)
        return score;
    return fmax(score, ksv_calibrated_factor(scope, self, outputs, output) * normal_score(level));
}
