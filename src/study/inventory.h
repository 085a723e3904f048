/* Which runs of a study a folder holds, and where. */
#ifndef KSV_INVENTORY_H
#define KSV_INVENTORY_H

#include "io/part.h"
#include "io/results.h"

#define KSV_RESULTS_NAME "results.h5"
#define KSV_PARTS_NAME "parts"
#define KSV_DAMAGED_SUFFIX ".damaged"

typedef struct {
    uint64_t part; /* 1 + its index; 0 for a run that is in the result file, or missing */
    uint64_t offset;
} ksv_place;

typedef struct {
    const ksv_catalog *catalog;
    int8_t *outcomes; /* of each run */
    ksv_place *places;
    size_t stored, damaged;
    const char **parts;        /* ends with NULL */
    ksv_results *results;      /* NULL if there is no result file yet */
    size_t *configs_there;     /* each configuration's number in it */
    ksv_provenance provenance; /* of all stored runs */
} ksv_inventory;

/* Refuses, with the reason, a folder that holds any run that is not this study's. Names damaged
 * parts. With `thoroughly`, checks the parts' whole contents and sets damaged ones aside. */
ksv_inventory ksv_inventory_take(ksv_scope *scope, const char *folder, const ksv_catalog *catalog,
                                 bool thoroughly);

#endif
