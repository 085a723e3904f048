#include "solvers/tile_iterator.h"

#include "numeric/threads.h"

ksv_tile_iterator ksv_tiles_new(ksv_scope *scope, ksv_team *team, size_t rows) {
    size_t tiles = ksv_ceil_div(rows, KSV_TILE);
    return (ksv_tile_iterator){.team = team,
                               .shard = ksv_team_shard(team, rows),
                               .is_done = ksv_alloc(scope, tiles, sizeof(double)),
                               .turns = ksv_ceil_div(tiles, team->size)};
}

static double *flag_of(const ksv_tile_iterator *self, size_t own_row) {
    return &self->is_done[(self->shard.first + own_row) / KSV_TILE];
}

/* This turn's rows, which count as done from now on. */
static ksv_shard take(ksv_tile_iterator *self) {
    self->turn++;
    while (self->next < self->shard.count && *flag_of(self, self->next) != 0)
        self->next += KSV_TILE;
    if (self->next >= self->shard.count)
        return (ksv_shard){.first = self->shard.first};
    *flag_of(self, self->next) = 1;
    return (ksv_shard){.first = self->shard.first + self->next,
                       .count = ksv_min(KSV_TILE, self->shard.count - self->next)};
}

ksv_shard *ksv_tiles_take_some(ksv_scope *scope, ksv_tile_iterator *iterator, size_t least,
                               size_t *count) {
    size_t threads = ksv_thread_count(scope);
    double turns = (double)(ksv_ceil_div(least, threads) * threads);
    ksv_team_max(iterator->team, &turns, 1);
    *count = ksv_min((size_t)turns, iterator->turns - iterator->turn);
    ksv_shard *tiles = ksv_alloc(scope, *count, sizeof *tiles);
    for (size_t i = 0; i < *count; i++)
        tiles[i] = take(iterator);
    return tiles;
}

void ksv_tiles_serialise(ksv_tile_iterator *self, ksv_archive *archive) {
    size_t tiles = ksv_ceil_div(self->shard.total, KSV_TILE);
    ksv_team_max(self->team, self->is_done, tiles);
    ksv_serialise_bytes(archive, "tiles", self->is_done, tiles * sizeof(double));
    if (archive->put)
        return;
    double left = 0;
    for (size_t row = 0; row < self->shard.count; row += KSV_TILE)
        left += 1 - *flag_of(self, row);
    ksv_team_max(self->team, &left, 1);
    self->turn = self->turns - (size_t)left;
}
