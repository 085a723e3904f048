/* One run's checkpoint, in a folder of its own. The file `index` names the entries and their
 * pieces. It is replaced by a rename once those are durable, so a kill leaves the old one or the
 * new.
 *
 * Every rank of the team makes the same calls. */
#pragma once

#include "base/checkpoint.h"
#include "study/catalog.h"

#define KSV_CHECKPOINTS_NAME "checkpoints"

typedef struct ksv_checkpoint_store ksv_checkpoint_store;

/* Touches no file. `folder` is the study's. */
ksv_checkpoint_store *ksv_checkpoint_store_new(ksv_scope *scope, const char *folder,
                                               const ksv_catalog *catalog, size_t run,
                                               ksv_team *team);
ksv_checkpoint *ksv_checkpoint_in(ksv_checkpoint_store *store);
/* False if there is none. One that is damaged or another build's is named, and removed. */
bool ksv_checkpoint_open(ksv_checkpoint_store *store);
/* The most bytes that a rank would write. */
double ksv_checkpoint_bytes(ksv_checkpoint_store *store);
/* False, with a warning, if it cannot. The one before then remains. */
bool ksv_checkpoint_write(ksv_checkpoint_store *store);

/* For one rank alone: */
bool ksv_checkpoint_has_files(const ksv_checkpoint_store *store);
void ksv_checkpoint_remove(const ksv_checkpoint_store *store);
void ksv_remove_checkpoints(ksv_scope *scope, const char *folder);
