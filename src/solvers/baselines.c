#include "solvers/baselines.h"

#include "numeric/blas.h"
#include "solvers/state.h"

#define STEP 0.3

ksv_baselines ksv_baselines_new(ksv_scope *scope, size_t inputs) {
    return (ksv_baselines){.inputs = inputs, .slopes = ksv_alloc(scope, inputs, sizeof(double))};
}

static double linear_value(const ksv_baselines *self, const double *x) {
    return self->bias + ksv_dot(self->slopes, x, self->inputs);
}

void ksv_baselines_predict(const ksv_baselines *self, const double *x, double out[KSV_BASELINES]) {
    out[KSV_MEAN_SO_FAR] = self->mean;
    out[KSV_LATEST_TARGET] = self->last;
    out[KSV_NLMS] = linear_value(self, x);
}

void ksv_baselines_learn(ksv_baselines *self, const double *x, double y, double weight) {
    self->total_weight += weight;
    double step = fmin(1, STEP * weight * ++self->rows / self->total_weight) *
                  (y - linear_value(self, x)) / (1 + ksv_dot(x, x, self->inputs));
    for (size_t k = 0; k < self->inputs; k++)
        self->slopes[k] += step * x[k];
    self->bias += step;
    self->mean += (y - self->mean) * weight / self->total_weight;
    self->last = y;
}

void ksv_baselines_serialise(ksv_baselines *self, const ksv_archive *archive) {
    ksv_serialise_number(archive, "weighed_rows", &self->rows);
    ksv_serialise_number(archive, "total_weight", &self->total_weight);
    ksv_serialise_number(archive, "mean", &self->mean);
    ksv_serialise_number(archive, "last", &self->last);
    ksv_serialise_number(archive, "bias", &self->bias);
    ksv_serialise_in_place(archive, "slopes", self->slopes, self->inputs * sizeof(double));
}
