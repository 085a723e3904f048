/* Rows whose inputs a team holds. Every rank makes these calls together. They serve whole rows
 * too, and give the same values either way. */
#pragma once

#include "base/team.h"

/* Zeroed. `team` may be NULL. */
ksv_samples ksv_sharded_samples(ksv_scope *scope, ksv_team *team, size_t count, size_t inputs,
                                size_t outputs);

/* The rows whose inputs this rank holds. */
static inline ksv_shard ksv_held_shard(const ksv_samples *samples) {
    return samples->team ? ksv_team_shard(samples->team, samples->count)
                         : (ksv_shard){.count = samples->count, .total = samples->count};
}

static inline bool ksv_holds(const ksv_samples *samples, size_t row) {
    ksv_shard held = ksv_held_shard(samples);
    return row - held.first < held.count;
}

static inline ksv_samples ksv_held_rows(const ksv_samples *samples) {
    ksv_shard held = ksv_held_shard(samples);
    return ksv_slice(samples, held.first, held.count);
}

/* `width` values for each row, which each rank has set for those that it holds, and left 0 for
 * the rest. */
void ksv_share_values(const ksv_samples *samples, double *values, size_t width);

/* A whole copy of the rows with these numbers, or with NULL of the first ones. */
ksv_samples ksv_pick_rows(ksv_scope *scope, const ksv_samples *from, const size_t *rows,
                          size_t count);
/* The same, but each rank asks for rows of its own choice. */
ksv_samples ksv_fetch_rows(ksv_scope *scope, const ksv_samples *from, const size_t *rows,
                           size_t count);
/* The same rows on every rank, and sharded if `from` is. */
ksv_samples ksv_shard_rows(ksv_scope *scope, const ksv_samples *from, const size_t *rows,
                           size_t count);
/* The rows themselves if they are whole, and else a copy. */
ksv_samples ksv_whole_rows(ksv_scope *scope, const ksv_samples *from);

typedef struct {
    const double *cells;
    size_t rows, step;
    double *copy; /* to release; may be NULL */
} ksv_column_view;

/* One input of every row. */
ksv_column_view ksv_view_column(ksv_scope *scope, const ksv_samples *samples, size_t input);

static inline double ksv_cell_of(ksv_column_view column, size_t row) {
    return column.cells[row * column.step];
}

static inline uint64_t ksv_mixed(uint64_t word) {
    word *= 0x9e3779b97f4a7c15;
    return word ^ word >> 32;
}

/* A hash of each row's inputs and functional. */
uint64_t *ksv_digests_of(ksv_scope *scope, const ksv_samples *samples);
