/* Wall time and processor time, lap by lap. */
#pragma once

#include "base/clock.h"
#include "learners/learner.h"

typedef struct {
    const ksv_learner_type *type; /* whose other process counts too */
    ksv_seconds start;            /* of this lap */
} ksv_stopwatch;

ksv_stopwatch ksv_stopwatch_start(const ksv_learner_type *type);
/* Ends a lap, and begins the next. The processor time is that of all this process's threads. */
ksv_seconds ksv_lap(ksv_stopwatch *watch);
