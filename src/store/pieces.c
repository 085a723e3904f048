#include "store/pieces.h"

#include <inttypes.h>
#include <zlib.h>

const char *ksv_piece_path(ksv_scope *scope, const char *folder, const ksv_piece_entry *entry,
                           size_t rank) {
    return ksv_format(scope, "%s/%016" PRIx64 "%08zx" KSV_PIECE_SUFFIX, folder, entry->generation,
                      entry->team ? rank + 1 : 0);
}

/* Padded, if it is sharded. */
static ksv_shard shard_of(const ksv_piece_entry *entry, size_t rank, size_t size) {
    if (entry->team == 0)
        return (ksv_shard){.count = 1};
    ksv_shard shard = ksv_team_shard(&(ksv_team){.rank = rank, .size = size}, entry->rows);
    shard.count = ksv_padded(shard.count);
    return shard;
}

size_t ksv_piece_bytes(const ksv_piece_entry *entry, const ksv_team *team) {
    return shard_of(entry, team->rank, team->size).count * entry->row_bytes;
}

/* It starts from the tile's place, so that no other tile passes for it. */
static uLong first_sum(const ksv_piece_entry *entry, size_t row) {
    uint64_t place[] = {entry->generation, entry->entries_before, row};
    return crc32_z(0, (const Bytef *)place, sizeof place);
}

void ksv_piece_write(const ksv_file *file, const ksv_piece_entry *entry, const ksv_team *team,
                     const void *values) {
    ksv_shard shard = shard_of(entry, team->rank, team->size);
    size_t tiles = ksv_ceil_div(shard.count, KSV_TILE);
    uint32_t *sums = ksv_alloc(file->scope, tiles, sizeof *sums);
    for (size_t row = 0; row < shard.count; row += KSV_TILE)
        sums[row / KSV_TILE] = (uint32_t)crc32_z(
            first_sum(entry, shard.first + row), (const Bytef *)values + row * entry->row_bytes,
            ksv_min(KSV_TILE, shard.count - row) * entry->row_bytes);
    ksv_file_write(file, values, shard.count * entry->row_bytes);
    ksv_file_write(file, sums, tiles * sizeof *sums);
    ksv_release(sums);
}

static void read_exactly(const ksv_file *file, size_t offset, void *bytes, size_t length) {
    if (ksv_file_read(file, offset, bytes, length) != length)
        ksv_fail(file->scope, KSV_FAILED, "%s is cut short", file->path);
}

/* Rows first to end, of those that were `written` to the file from `start` on. */
static void check_tiles(const ksv_file *file, const ksv_piece_entry *entry, size_t start,
                        ksv_shard written, size_t first, size_t end) {
    Bytef *block = ksv_alloc(file->scope, ksv_min(KSV_FILE_BLOCK, KSV_TILE * entry->row_bytes), 1);
    for (size_t row = first - written.first; row < end - written.first; row += KSV_TILE) {
        uLong sum = first_sum(entry, written.first + row);
        size_t stop = start + ksv_min(row + KSV_TILE, written.count) * entry->row_bytes;
        for (size_t at = start + row * entry->row_bytes; at < stop; at += KSV_FILE_BLOCK) {
            read_exactly(file, at, block, ksv_min(KSV_FILE_BLOCK, stop - at));
            sum = crc32_z(sum, block, ksv_min(KSV_FILE_BLOCK, stop - at));
        }
        uint32_t stored;
        read_exactly(file,
                     start + written.count * entry->row_bytes + row / KSV_TILE * sizeof stored,
                     &stored, sizeof stored);
        if (stored != sum)
            ksv_fail(file->scope, KSV_FAILED, "%s fails its checksum", file->path);
    }
}

void ksv_piece_read(ksv_scope *parent, const char *folder, const ksv_piece_entry *entry,
                    const ksv_team *team, void *values) {
    ksv_shard own = shard_of(entry, team->rank, team->size);
    for (size_t rank = 0; rank < ksv_max(1, entry->team); rank++) {
        ksv_shard written = shard_of(entry, rank, entry->team);
        size_t first = ksv_max(own.first, written.first),
               end = ksv_min(own.first + own.count, written.first + written.count);
        if (first >= end)
            continue;
        ksv_scope *scope = ksv_scope_child(parent);
        ksv_file *file =
            ksv_file_open(scope, ksv_piece_path(scope, folder, entry, rank), KSV_FAILED);
        size_t start =
            entry->row_bytes_before * written.count +
            entry->entries_before * ksv_ceil_div(written.count, KSV_TILE) * sizeof(uint32_t);
        if (values)
            read_exactly(file, start + (first - written.first) * entry->row_bytes,
                         (char *)values + (first - own.first) * entry->row_bytes,
                         (end - first) * entry->row_bytes);
        else
            check_tiles(file, entry, start, written, first, end);
        ksv_scope_free(scope);
    }
}
