/* A fit's limit on time. Each part of the work gets a share of what is left. All the shares have
 * one flag, so that no part is cut short unnoticed. */
#pragma once

#include "base/clock.h"
#include "base/scope.h"

#include <stdbool.h>

typedef struct {
    double time;     /* by ksv_now */
    bool *has_fired; /* NULL if there is no limit */
} ksv_deadline;

/* 0 seconds stand for no limit. */
static inline ksv_deadline ksv_deadline_after(ksv_scope *scope, double seconds) {
    return seconds > 0 ? (ksv_deadline){ksv_now() + seconds, ksv_alloc(scope, 1, sizeof(bool))}
                       : (ksv_deadline){0};
}

/* The caller is to leave out some work if this is true. */
static inline bool ksv_lacks_time(ksv_deadline deadline, double seconds) {
    bool lacks = deadline.has_fired && ksv_now() + seconds > deadline.time;
    if (lacks)
        *deadline.has_fired = true;
    return lacks;
}

static inline bool ksv_has_passed(ksv_deadline deadline) {
    return ksv_lacks_time(deadline, 0);
}

/* Whether any share of the limit has cut some work short. */
static inline bool ksv_has_fired(ksv_deadline deadline) {
    return deadline.has_fired && *deadline.has_fired;
}

/* For when this share of the time that is left has gone. */
static inline ksv_deadline ksv_share_of_time(ksv_deadline deadline, double share) {
    if (deadline.has_fired)
        deadline.time -= (1 - share) * (deadline.time - ksv_now());
    return deadline;
}
