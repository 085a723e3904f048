/* A team's way through the tiles of some rows, for sums that do not depend on the order. Members
 * take their turns together, so that they can report; some may have no tile left. */
#ifndef KSV_TOUR_H
#define KSV_TOUR_H

#include "base/checkpoint.h"

typedef struct {
    ksv_team *team;
    ksv_shard shard;
    double *is_done; /* for each tile of the team's */
    size_t next, turn, turns;
} ksv_tour;

ksv_tour ksv_tour_new(ksv_scope *scope, ksv_team *team, size_t rows);
/* This turn's rows, which count as done from now on. */
ksv_shard ksv_tour_take(ksv_tour *tour);
/* Takes some turns at once, as many on every member: at least `least`, or one for each thread.
 * Returns the tiles, of which some may be empty. */
ksv_shard *ksv_tour_take_some(ksv_scope *scope, ksv_tour *tour, size_t least, size_t *count);
void ksv_tour_keep(ksv_tour *tour, ksv_archive *archive);

#endif
