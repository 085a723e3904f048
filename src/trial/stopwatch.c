#include "trial/stopwatch.h"

/* The processor's clock takes a system call, which would outweigh the shortest laps. Those are far
 * shorter than another process's turn, so their wall time stands in. */
#define SHORT_LAP 2e-4

static double processor_seconds(const ksv_learner_type *type) {
    return ksv_seconds_on(CLOCK_PROCESS_CPUTIME_ID) +
           (type->outside_seconds ? type->outside_seconds(type->rule) : 0);
}

ksv_stopwatch ksv_stopwatch_start(const ksv_learner_type *type) {
    double processor = processor_seconds(type);
    return (ksv_stopwatch){.type = type, .start = {.wall = ksv_now(), .processor = processor}};
}

ksv_seconds ksv_lap(ksv_stopwatch *self) {
    ksv_seconds start = self->start;
    double wall = ksv_now() - start.wall;
    if (wall < SHORT_LAP) {
        self->start = (ksv_seconds){start.wall + wall, start.processor + wall};
        return (ksv_seconds){wall, wall};
    }
    *self = ksv_stopwatch_start(self->type);
    return (ksv_seconds){wall, fmax(0, self->start.processor - start.processor)};
}
