/* What a stream has to beat: the mean so far, the last value, and normalised least mean squares
 * with a bias, w += 0.3·e·(x, 1)/(1 + |x|²). A row's weight, over the mean weight, scales that
 * step. */
#pragma once

#include "base/archive.h"

typedef enum { KSV_MEAN_SO_FAR, KSV_LATEST_TARGET, KSV_NLMS, KSV_BASELINES } ksv_baseline;

typedef struct {
    size_t inputs;
    double rows, total_weight, mean, last, bias, *slopes;
} ksv_baselines;

ksv_baselines ksv_baselines_new(ksv_scope *scope, size_t inputs);
void ksv_baselines_predict(const ksv_baselines *self, const double *x, double out[KSV_BASELINES]);
void ksv_baselines_learn(ksv_baselines *self, const double *x, double y, double weight);
void ksv_baselines_serialise(ksv_baselines *self, const ksv_archive *archive);
