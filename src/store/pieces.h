/* The files that hold a checkpoint's entries. Each save is a generation: a piece for each rank's
 * shards, and one for the rest. An entry is its values, and then a CRC-32 for each tile of rows. */
#pragma once

#include "base/archive.h"
#include "base/team.h"
#include "system/files.h"

#define KSV_PIECE_SUFFIX ".piece"
enum { KSV_PIECE_DIGITS = 24 };

/* Where an entry is. One that is not sharded counts as a single row, of a team of none. */
typedef struct {
    uint64_t count, is_final;
    uint64_t generation, team, rows, row_bytes;
    uint64_t entries_before, row_bytes_before; /* in its pieces */
} ksv_piece_entry;

/* `rank` is ignored if the entry is not sharded. */
const char *ksv_piece_path(ksv_scope *scope, const char *folder, const ksv_piece_entry *entry,
                           size_t member);
/* The bytes that this rank holds of it. */
size_t ksv_piece_bytes(const ksv_piece_entry *entry, const ksv_team *team);
void ksv_piece_write(const ksv_file *file, const ksv_piece_entry *entry, const ksv_team *team,
                     const void *values);
/* This rank's share, whatever team wrote it. Without room for the values, it checks them. */
void ksv_piece_read(ksv_scope *scope, const char *folder, const ksv_piece_entry *entry,
                    const ksv_team *team, void *values);
