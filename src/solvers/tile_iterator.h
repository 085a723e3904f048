/* A team's way through the tiles of some rows, for sums that do not depend on the order. Ranks
 * take their turns together, so that they can report; some may have no tile left. */
#pragma once

#include "base/checkpoint.h"

typedef struct {
    ksv_team *team;
    ksv_shard shard;
    double *is_done; /* for each tile of the team's */
    size_t next, turn, turns;
} ksv_tile_iterator;

ksv_tile_iterator ksv_tiles_new(ksv_scope *scope, ksv_team *team, size_t rows);
/* Takes some turns at once, as many on every rank: at least `least`, or one for each thread.
 * Returns the tiles, of which some may be empty. */
ksv_shard *ksv_tiles_take_some(ksv_scope *scope, ksv_tile_iterator *iterator, size_t least,
                               size_t *count);
void ksv_tiles_serialise(ksv_tile_iterator *iterator, ksv_archive *archive);
