/* A part file is an immutable, checksummed batch of finished runs. It is flat, so that a merge can
 * read single runs from thousands of parts. Its integers have 64 bits, its numbers are doubles, and
 * both are little-endian. It has these sections:
 *
 * - The header is `KSVPART` and a NUL, the format version, the byte counts of the provenance, the
 *   index and the payload, and the payload's SHA-256.
 * - The provenance is names and values in turn, each ended by a NUL, padded to 8 bytes.
 * - The index has each run's `config_key` in 32 characters, its trial, its status, and its offset
 *   and length in the payload.
 * - The digest is the SHA-256 of all the above. Its first 24 hex digits name the file.
 * - The payload is each run in turn.
 *
 * A run's facts are the numbers that it has once, such as `last_step`. src/trial/run.h gives their
 * order, and that of the metrics. Metrics of plug-ins are numbered from 24, in the order of their
 * names. A run is stored as:
 *
 * - the counts of its facts, tuned values, outputs and models, in 16 bits each;
 * - a mask of its metrics, and the counts of its records, snapshot rows, centres and inputs;
 * - its facts, and then those of each output;
 * - its curves, and its snapshot;
 * - its tuned values, each a name of 40 bytes and a number;
 * - its model's size and bytes. */
#pragma once

#include "study/catalog.h"
#include "system/digest.h"

#define KSV_PART_SUFFIX ".part"
enum { KSV_PART_NAME_DIGITS = 24 };

typedef struct {
    char key[KSV_KEY_LENGTH];
    uint64_t trial, outcome;
    uint64_t offset, length; /* of the run, in the payload */
} ksv_part_entry;

/* Runs that wait to be saved. */
typedef struct {
    ksv_buffer index, payload;
} ksv_batch;

ksv_batch ksv_batch_new(ksv_scope *scope);
void ksv_batch_add(ksv_batch *batch, const char *key, size_t trial, const ksv_run *run);
/* Publishes the runs as a new part in `folder`, and empties the batch. */
void ksv_batch_save(ksv_batch *batch, ksv_scope *scope, const char *folder,
                    const ksv_provenance *provenance);

typedef struct {
    const char *damage; /* NULL in a sound part; the rest is then set */
    ksv_provenance provenance;
    size_t count, payload_at;
    const ksv_part_entry *entries;
} ksv_part;

/* Checks the index and the size, and with `thoroughly` the runs' contents too. */
ksv_part ksv_part_read(const ksv_file *file, bool thoroughly);
/* `offset` counts from the start of the file. */
ksv_run ksv_part_run(const ksv_file *file, ksv_scope *scope, size_t offset, size_t records);
