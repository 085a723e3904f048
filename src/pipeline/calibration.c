#include "pipeline/calibration.h"

#include "numeric/select.h"
#include "prepare/schema.h"
#include "solvers/state.h"

#define MOST_ROWS ((size_t)8192)

void ksv_calibration_add(ksv_calibration *self, const double *values, const double *targets) {
    size_t width = self->outputs + self->is_classification;
    if (isnan(*values))
        return;
    if (self->count == MOST_ROWS) {
        self->count /= 2;
        memcpy(self->rows, self->rows + self->count * width, self->count * width * sizeof(double));
    }
    self->rows = ksv_grow(self->scope, self->rows, (self->count + 1) * width, sizeof(double));
    double *row =
        memcpy(self->rows + self->count++ * width, values, self->outputs * sizeof(double));
    if (self->is_classification)
        row[self->outputs] = (double)ksv_class_of(targets, self->outputs);
}

/* Only a series has a delay, and it has one output. */
static void learn_error(ksv_calibration *self, size_t output, double error) {
    self->waiting = ksv_grow(self->scope, self->waiting, self->waiting_count + 1, sizeof error);
    self->waiting[self->waiting_count++] = error;
    if (self->waiting_count <= self->delay)
        return;
    ksv_conformal_learn(&self->conformal[output], &self->exponentials, *self->waiting);
    memmove(self->waiting, self->waiting + 1, --self->waiting_count * sizeof error);
}

void ksv_calibrate_stream(ksv_calibration *self, const double *values, const ksv_samples *rows,
                          size_t seen) {
    if (!self->is_classification && !self->conformal)
        self->conformal = ksv_alloc(self->scope, self->outputs, sizeof *self->conformal);
    for (size_t i = 0; i < rows->count; i++, values += self->outputs) {
        const double *targets = ksv_targets(rows, i);
        size_t before = seen - rows->count + i;
        if (self->is_classification && before >= KSV_WARM_UP_ROWS)
            ksv_learn_factors(self, values, ksv_class_of(targets, self->outputs));
        for (size_t k = 0; self->conformal && before > 0 && k < self->outputs; k++)
            if (ksv_functional_of(rows, i) == KSV_VALUE)
                learn_error(self, k, targets[k] - values[k]);
    }
}

/* Structs of numbers, which are left out if there are none. */
static void *serialise_if_any(const ksv_archive *archive, const char *name, void *structs,
                              size_t bytes) {
    double *numbers = structs;
    if (archive->put ? numbers != NULL : ksv_is_stored(archive, name))
        ksv_serialise_vector(archive, name, &numbers, bytes / sizeof *numbers);
    return numbers;
}

void ksv_calibration_serialise(ksv_calibration *self, const ksv_archive *archive) {
    ksv_archive group = ksv_archive_group(archive, "state");
    group.owner = self->scope;
    if (archive->put || ksv_is_stored(&group, "training_rows"))
        ksv_serialise_count(&group, "training_rows", &self->training_rows);
    self->noise =
        serialise_if_any(&group, "residuals", self->noise, self->outputs * sizeof(double));
    self->conformal = serialise_if_any(&group, "conformal", self->conformal,
                                       self->outputs * sizeof *self->conformal);
    self->factors = serialise_if_any(&group, "factors", self->factors, sizeof *self->factors);
    ksv_serialise_list(&group, "error_count", &self->waiting_count, self->delay, "errors",
                       &self->waiting, 1);
    ksv_serialise_list(&group, "run_count", &self->run_count, KSV_MOST_RUNS, "runs", &self->runs,
                       self->inputs);
    ksv_serialise_list(&group, "calibration_count", &self->count, MOST_ROWS, "calibration",
                       &self->rows, self->outputs + self->is_classification);
}

/* A new score is as likely to fall into any of the count + 1 gaps. */
static size_t rank_of(const ksv_calibration *self, double level) {
    return (size_t)ceil(level * (double)(self->count + 1));
}

static double score_at(ksv_scope *scope, const ksv_calibration *self, size_t output, double level) {
    if (self->count == 0)
        return ksv_normal_score(level);
    double *scores = ksv_alloc(scope, self->count, sizeof *scores);
    for (size_t i = 0; i < self->count; i++)
        scores[i] = self->rows[i * self->outputs + output];
    double score = ksv_select(scores, self->count, ksv_min(rank_of(self, level), self->count) - 1);
    ksv_release(scores);
    return score;
}

/* From a quantile, since one outlier would rule a root mean square. */
double ksv_calibrated_factor(ksv_scope *scope, const ksv_calibration *self, size_t output) {
    const double level = 0.9;
    return score_at(scope, self, output, level) / ksv_normal_score(level);
}

/* Beyond the last score, the tail is taken as normal. */
double ksv_calibrated_quantile(ksv_scope *scope, const ksv_calibration *self, size_t output,
                               double level) {
    double score = score_at(scope, self, output, level);
    if (rank_of(self, level) <= self->count)
        return score;
    return fmax(score, ksv_calibrated_factor(scope, self, output) * ksv_normal_score(level));
}
