/* Part files: immutable, checksummed batches of finished runs. docs/results.md gives the layout. */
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
