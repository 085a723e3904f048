#include "learners/step.h"

const ksv_param ksv_step_decay_param = {
    .name = "step_decay",
    .type = KSV_REAL,
    .fallback = "0",
    .help = "step t has the length step_size / t^step_decay",
    .max = 1, /* beyond which the steps have a finite sum, and learning stops short */
    .search = {.kind = KSV_PLAIN_RANGE, .from = 0.01, .to = 1, .limit = "0"},
    .needs_naming = true};

ksv_step ksv_step_of(const ksv_settings *settings) {
    return (ksv_step){ksv_number(settings, "step_size"),
                      ksv_has(settings, "step_decay") ? ksv_number(settings, "step_decay") : 0};
}
