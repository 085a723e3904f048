#include "cluster/pacing.h"

#include "base/clock.h"

#define FIRST_INTERVAL 1.0 /* seconds */
#define LONGEST_INTERVAL 600.0
#define MOST_SHARE 0.04
/* The first guess at a disk. */
#define LATENCY 0.02
#define BYTES_A_SECOND 4e8
#define ENOUGH_TO_MEASURE 2e7 /* bytes */

void ksv_pacing_begin(ksv_pacing *self) {
    self->start = ksv_now();
    self->next = self->start + FIRST_INTERVAL;
    self->spent = 0;
    self->bytes_a_second = self->bytes_a_second > 0 ? self->bytes_a_second : BYTES_A_SECOND;
}

bool ksv_pacing_consider(ksv_pacing *self, ksv_checkpoint_store *store, ksv_team *team) {
    double before = ksv_now(), elapsed = before - self->start, bytes = ksv_checkpoint_bytes(store),
           counted = ksv_now();
    double excess = self->spent + counted - before + LATENCY + bytes / self->bytes_a_second -
                    MOST_SHARE * elapsed;
    ksv_team_max(team, &excess, 1);
    bool is_written = excess <= 0 && ksv_checkpoint_write(store);
    if (is_written && bytes > ENOUGH_TO_MEASURE)
        self->bytes_a_second = bytes / (ksv_now() - counted);
    self->spent += ksv_now() - before;
    self->next = ksv_now() + (excess <= 0 ? fmin(elapsed, LONGEST_INTERVAL) : elapsed / 2);
    return is_written;
}
