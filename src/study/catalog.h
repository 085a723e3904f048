/* What a result file says about its study: enough to place, count and name its runs. */
#pragma once

#include "system/provenance.h"
#include "trial/metrics.h"

enum { KSV_KEY_LENGTH = 32 };

typedef struct {
    const char *title;
    const char *study;  /* the resolved study */
    const char *folder; /* where the study file was */
    ksv_provenance provenance;
    size_t configs, trials;
    const char **labels, **learners;
    const char **keys; /* a hash of each configuration's settings and data, in hex */
    ksv_recording *recordings;
    const ksv_added_metrics *added; /* of those read from a file, only the names are known */
    size_t outputs;                 /* 0 unless its problems are regressions with several */
} ksv_catalog;

/* Runs are numbered config·trials + trial. */
static inline size_t ksv_run_count(const ksv_catalog *catalog) {
    return catalog->configs * catalog->trials;
}

/* The configurations in the order of their keys. */
size_t *ksv_catalog_order(ksv_scope *scope, const ksv_catalog *catalog);
/* The configuration with this key, or the count of configurations. */
size_t ksv_catalog_find(const ksv_catalog *catalog, const size_t *order, const char *key);
/* The union of the recorded steps, in order. */
int64_t *ksv_catalog_steps(ksv_scope *scope, const ksv_catalog *catalog, size_t *count);
/* The metrics that any configuration records. */
unsigned ksv_catalog_metrics(const ksv_catalog *catalog);
/* Whether most of so many steps are not recorded, but NaN or held values. Metrics are then packed.
 */
bool ksv_catalog_is_sparse(const ksv_catalog *catalog, size_t steps);
/* The size of the result file, near enough. */
double ksv_catalog_bytes(ksv_scope *scope, const ksv_catalog *catalog);

/* Of a column of the labels, headed "configuration". */
int ksv_label_width(const ksv_catalog *catalog);
