/* Which runs of a study a folder holds, and where. */
#pragma once

#include "store/part.h"
#include "store/results.h"

#define KSV_RESULTS_NAME "results.h5"
#define KSV_PARTS_NAME "parts"
#define KSV_DAMAGED_SUFFIX ".damaged"

/* How much is checked. Each depth includes those before it. */
typedef enum {
    KSV_INDICES,
    KSV_WHOLE_RESULTS,
    KSV_WHOLE_PARTS /* which also sets damaged parts aside */
} ksv_depth;

typedef struct {
    ksv_depth depth;
    bool may_drop;        /* runs that are not this study's are left out, rather than refused */
    const bool *is_stale; /* for each configuration, whether to leave its runs out; may be NULL */
} ksv_survey;

/* The result file, or a part. */
typedef struct {
    const char *path;
    const char *builds; /* the source digests of those that computed its runs */
    bool is_spoilt;     /* it holds damage, or runs that were left out */
    bool is_checked;    /* its runs are known to agree with this build; set by the claim */
} ksv_store;

typedef struct {
    uint64_t store; /* 0 for a run that is in the result file, or missing */
    uint64_t offset;
} ksv_place;

/* Runs of one configuration that were left out. */
typedef struct {
    char key[KSV_KEY_LENGTH + 1];
    const char *reason;
    size_t count;
} ksv_drop;

enum { KSV_OPEN_PARTS = 256 };

typedef struct {
    ksv_scope *scope;
    const char *folder;
    const ksv_catalog *catalog;
    int8_t *outcomes; /* of each run */
    ksv_place *places;
    size_t stored, damaged_parts;
    ksv_store *stores; /* the result file, and then the parts */
    size_t store_count;
    ksv_results *results;      /* NULL if there is no result file, or none of it can be read */
    const char *damage;        /* of the result file, in words; NULL if it has none */
    size_t *configs_there;     /* each configuration's number in it */
    ksv_provenance provenance; /* of all stored runs */
    ksv_drop *drops;
    size_t drop_count;
    ksv_file *open_parts[KSV_OPEN_PARTS];
} ksv_inventory;

/* Refuses, with the reason, a folder that holds any run that is not this study's, unless it may
 * drop them. Names damaged parts. A run that fails its checksum counts as missing. */
ksv_inventory *ksv_inventory_take(ksv_scope *scope, const char *folder, const ksv_catalog *catalog,
                                  ksv_survey survey);
/* A stored run. Quickest in the order of the runs' numbers. */
ksv_run ksv_inventory_run(ksv_inventory *inventory, ksv_scope *scope, size_t number);
bool ksv_has_spoilt_stores(const ksv_inventory *inventory);
/* `learners` says which, and why. */
_Noreturn void ksv_refuse_stale(const ksv_inventory *inventory, const char *learners);
