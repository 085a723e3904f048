/* How a run is taken up again, with the results of an undisturbed one. It starts from its
 * beginning, and two things spare it the work:
 *
 * A search notes what each costly piece gave in a journal. Run again, it recalls those numbers, and
 * so reaches the piece that was under way.
 *
 * Each loop of that piece has a serialiser, which lists its state. A checkpoint may be saved
 * whenever progress is reported, so the state must then be whole. It must not depend on the team.
 */
#pragma once

#include "base/archive.h"
#include "base/clock.h"
#include "base/team.h"

/* Saves or loads, on every rank of the team. */
typedef void ksv_serialiser(void *context, ksv_archive *archive);

typedef struct ksv_checkpoint {
    ksv_scope *scope;
    struct ksv_saved_loop *innermost;
    double *journal;
    size_t noted, recalled, saved; /* of the journal's numbers */
    const ksv_archive *stored;
    size_t waiting;                    /* loops in it that have not been reached yet */
    bool has_new_loop;                 /* since the last save, whose final entries are then void */
    ksv_seconds seconds, tune_seconds; /* of the trial, so far */
} ksv_checkpoint;

ksv_checkpoint ksv_checkpoint_new(ksv_scope *scope);
/* `stored` must last until every loop in it has been reached. */
void ksv_checkpoint_resume(ksv_checkpoint *self, const ksv_archive *stored);
/* Whether a save would hold more than the one that it resumed from. */
bool ksv_checkpoint_has_news(const ksv_checkpoint *self);
void ksv_checkpoint_save(const ksv_checkpoint *self, const ksv_archive *archive);

/* In the rest, `self` may be NULL. */

/* False if the journal has come to its end. */
bool ksv_recall(ksv_checkpoint *self, double *values, size_t count);
/* What was computed in place of that. Pieces that are noted do not nest. */
void ksv_note(ksv_checkpoint *self, const double *values, size_t count);
/* Whether the stored checkpoint has that loop, and it has not been reached yet. */
bool ksv_is_waiting_for(const ksv_checkpoint *self, const char *name);
/* Until the scope ends, or the result is released, checkpoints hold this loop. Loads it first if
 * it is waited for. Loops end in the reverse order. */
void *ksv_checkpoint_loop(ksv_checkpoint *self, ksv_scope *scope, const char *name,
                          ksv_serialiser *serialiser, void *context);

/* For serialisers. Only the build that wrote a checkpoint reads it, so plain bytes serve. */
void ksv_serialise_bytes(ksv_archive *archive, const char *name, void *bytes, size_t length);
#define KSV_SERIALISE(archive, place) ksv_serialise_bytes(archive, #place, &(place), sizeof(place))
/* The same, for an entry of bytes that says more. */
void ksv_serialise_entry(ksv_archive *archive, ksv_entry entry);
/* So many values for each padded row of this rank's shard, in runs of whole panels. */
void ksv_serialise_shard(ksv_archive *archive, const char *name, double *values, ksv_shard shard,
                         size_t width, bool is_final);
/* Each rank's part of sums over the team. Either way, the first rank ends with them all. */
void ksv_serialise_sums(ksv_archive *archive, const char *name, ksv_team *team, int64_t *sums,
                        size_t count);
