/* The ranks that share one run. Every reduction is exact, so its result does not depend on the
 * order of the ranks or on their number. All ranks make the same calls in the same order. */
#pragma once

#include "base/samples.h"

#include <stdint.h>

/* Folds `count` items into `into`. Must be exactly associative and commutative. */
typedef void ksv_combine(void *into, const void *from, size_t count);

typedef struct ksv_team {
    size_t rank, size;
    /* Leaves the combined items with every rank. Not called in a team of one. */
    void (*reduce)(struct ksv_team *team, void *items, size_t count, size_t size,
                   ksv_combine *combine);
} ksv_team;

/* A rank's rows: a run of whole tiles, possibly none. */
typedef struct {
    size_t first, count, total;
} ksv_shard;

static inline ksv_team ksv_team_of_one(void) {
    return (ksv_team){.size = 1};
}

ksv_shard ksv_team_shard(const ksv_team *team, size_t rows);
void ksv_team_reduce(ksv_team *team, void *items, size_t count, size_t size, ksv_combine *combine);
/* Each value is set by one rank and is all zero bits with the others. */
void ksv_team_gather(ksv_team *team, double *values, size_t count);
void ksv_team_max(ksv_team *team, double *values, size_t count);
void ksv_team_add(ksv_team *team, int64_t *values, size_t count);
