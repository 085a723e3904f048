#pragma once

#include <time.h>

typedef struct {
    double wall, processor;
} ksv_seconds;

static inline double ksv_seconds_on(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Seconds on a clock that only moves forward. */
static inline double ksv_now(void) {
    return ksv_seconds_on(CLOCK_MONOTONIC);
}
