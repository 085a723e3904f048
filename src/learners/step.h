/* The step of a gradient filter, μ = step_size/t^step_decay, where t counts from 1. */
#pragma once

#include "base/params.h"
#include "numeric/elementary.h"

typedef struct {
    double size, decay;
} ksv_step;

extern const ksv_param ksv_step_decay_param;

ksv_step ksv_step_of(const ksv_settings *settings);

/* At t = taken + 1. */
static inline double ksv_step_after(ksv_step step, size_t taken) {
    return step.decay > 0 ? step.size * ksv_exp(-step.decay * ksv_log((double)taken + 1))
                          : step.size;
}
