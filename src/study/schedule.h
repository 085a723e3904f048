/* The schedule that ranks and tasks begin with, which each works out alike, so there is no
 * coordinator. Runs go in chunks. Those of batch learners go to teams first, then the others to
 * single ranks. Within each phase the costliest goes to whoever has the least work so far. */
#pragma once

#include "study/estimate.h"

typedef struct {
    size_t ranks;
    double node_bytes;    /* of the smallest node */
    double share_bytes;   /* the least of a node's memory over its ranks */
    double process_bytes; /* the least limit of one rank */
} ksv_resources;

/* Some runs of one configuration: those that are wanted, from `first` to before `end`. */
typedef struct {
    size_t config, first, end, wanted;
} ksv_chunk;

typedef struct {
    ksv_chunk *items;
    size_t count;
} ksv_chunks;

typedef struct {
    size_t *order, count; /* the chunks with wanted runs, in the order to compute them */
    size_t *owners;       /* of each chunk: its rank, or its team's first */
    double *seconds;      /* estimated, for each rank */
    double most_seconds;
} ksv_schedule;

/* `wanted` has a flag for each run of the study. Short runs are bundled, to be claimed together. */
ksv_chunks ksv_chunks_of(ksv_scope *scope, const ksv_study *study, const bool *wanted);
/* The same chunks, of which only these runs are wanted. */
ksv_chunks ksv_chunks_within(ksv_scope *scope, ksv_chunks chunks, const bool *wanted);
ksv_schedule ksv_assign(ksv_scope *scope, const ksv_study *study, ksv_chunks chunks, size_t ranks,
                        size_t team_size);
/* The team size with the shortest schedule that fits in memory, or `asked` if that is not 0.
 * Refuses a study that does not fit. */
size_t ksv_choose_team_size(ksv_scope *scope, const ksv_study *study, ksv_chunks chunks,
                            const ksv_resources *resources, size_t asked);
