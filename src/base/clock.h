#pragma once

#include <stdbool.h>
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

/* A deadline of 0 is none. */
static inline bool ksv_has_passed(double deadline) {
    return deadline > 0 && ksv_now() > deadline;
}

/* The time by which this share of what is left has gone. */
static inline double ksv_share_of_time(double deadline, double share) {
    return deadline > 0 ? deadline - (1 - share) * (deadline - ksv_now()) : 0;
}
