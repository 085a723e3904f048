#include "base/team.h"

ksv_shard ksv_team_shard(const ksv_team *team, size_t rows) {
    size_t tiles = ksv_ceil_div(rows, KSV_TILE);
    size_t first = tiles * team->rank / team->size * KSV_TILE;
    size_t end = ksv_min(tiles * (team->rank + 1) / team->size * KSV_TILE, rows);
    return (ksv_shard){.first = first, .count = end - first, .total = rows};
}

void ksv_team_reduce(ksv_team *team, void *items, size_t count, size_t size, ksv_combine *combine) {
    if (team->size > 1 && count > 0)
        team->reduce(team, items, count, size, combine);
}

static void merge_bits(void *into, const void *from, size_t count) {
    unsigned char *restrict a = into;
    const unsigned char *restrict b = from;
    for (size_t i = 0; i < count * sizeof(double); i++)
        a[i] |= b[i];
}

static void keep_larger(void *into, const void *from, size_t count) {
    double *a = into;
    const double *b = from;
    for (size_t i = 0; i < count; i++)
        a[i] = b[i] > a[i] ? b[i] : a[i];
}

static void add_integers(void *into, const void *from, size_t count) {
    int64_t *a = into;
    const int64_t *b = from;
    for (size_t i = 0; i < count; i++)
        a[i] += b[i];
}

void ksv_team_gather(ksv_team *team, double *values, size_t count) {
    ksv_team_reduce(team, values, count, sizeof *values, merge_bits);
}

void ksv_team_max(ksv_team *team, double *values, size_t count) {
    ksv_team_reduce(team, values, count, sizeof *values, keep_larger);
}

void ksv_team_add(ksv_team *team, int64_t *values, size_t count) {
    ksv_team_reduce(team, values, count, sizeof *values, add_integers);
}
