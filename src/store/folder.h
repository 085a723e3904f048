/* A study's folder: its plan, its parts and its result file.
 *
 * The plan is a result file with no runs. Every file is published by rename and never changed.
 * Writers of parts share a lock that a merge or a new plan takes alone; on a file system without
 * locks they go on without. */
#pragma once

#include "store/inventory.h"

#define KSV_PLAN_NAME ".plan.h5"
#define KSV_PARTIAL_NAME "partial.h5"
#define KSV_WORK_NAME ".work" /* what jobs share while they run */

/* It has no configurations if the plan is absent or damaged. */
ksv_catalog ksv_folder_plan(ksv_scope *scope, const char *folder, bool thoroughly);
/* The catalog of the folder's plan or, failing that, of its result file. */
ksv_catalog ksv_folder_catalog(ksv_scope *scope, const char *folder);
/* The BLAS core that the folder's study uses; NULL if it has none. */
const char *ksv_folder_core(ksv_scope *scope, const char *folder);

typedef struct {
    bool thoroughly;             /* check the stored runs, and not only their indices */
    bool may_drop;               /* set aside the runs that are stale or not this study's */
    const ksv_observer *watcher; /* may stop the recomputing of other builds' runs; may be NULL */
} ksv_claim;

/* Makes `study` the folder's plan, unless that would drop or mix runs, and returns the outcome of
 * each of its runs so far. While the scope lives, no other job can shrink the plan. */
const int8_t *ksv_folder_claim(ksv_scope *scope, const char *folder, const ksv_study *study,
                               ksv_claim terms);
void ksv_folder_save(ksv_scope *scope, const char *folder, ksv_batch *batch,
                     const ksv_provenance *provenance);

typedef struct {
    size_t stored, runs;
} ksv_tally;

/* Is shown each run that a merge writes, in order, which spares reading the result again. */
typedef struct ksv_run_listener {
    void (*see)(struct ksv_run_listener *self, const ksv_catalog *catalog, size_t config,
                size_t trial, const ksv_run *run);
} ksv_run_listener;

/* Gathers a complete study into the result file, and only then removes its parts; an incomplete
 * one is left alone. With `partial`, writes whatever there is to partial.h5 and removes nothing. */
ksv_tally ksv_folder_merge(ksv_scope *scope, const char *folder, bool partial,
                           ksv_run_listener *listener);

/* Removes the files of that folder, with or without the pages of tables. */
void ksv_folder_clear_work(ksv_scope *scope, const char *folder, bool with_pages);
/* Whether the result file holds the whole study as it now stands. */
bool ksv_is_merged(const ksv_inventory *inventory);
/* Whether a job is at work there. */
bool ksv_folder_is_active(ksv_scope *scope, const char *folder);
/* For as long as the scope lives. */
void ksv_folder_mark_active(ksv_scope *scope, const char *folder);
/* Held until it is released, or its scope ends. */
void *ksv_folder_lock(ksv_scope *scope, const char *folder, bool alone);
bool ksv_same_plan(const ksv_catalog *a, const ksv_catalog *b);
