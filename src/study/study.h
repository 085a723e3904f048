/* A study with its sweeps expanded and its data read: everything needed to compute any run. */
#pragma once

#include "study/catalog.h"
#include "system/yaml.h"
#include "trial/trial.h"

typedef struct {
    const char *name, *checksum;
    const char *way, *target; /* the settings that it was read with */
    const ksv_table *table;
    bool is_large; /* so that a job of several ranks leaves it on disk */
} ksv_source;

typedef struct {
    ksv_catalog catalog;
    uint64_t seed;
    ksv_config *configs;
    ksv_source *sources;
    size_t source_count;
    const char *pages; /* the folder for large tables; NULL if all are read whole */
} ksv_study;

/* Data files are looked for in `folders`, which end with NULL. `overrides` is a mapping, or NULL.
 * `pages` may be NULL too. */
ksv_study *ksv_study_of(ksv_scope *scope, ksv_node yaml, const char *const *folders,
                        const ksv_node *overrides, const char *pages);
