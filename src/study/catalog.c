#include "study/catalog.h"

#include "base/order.h"

#include <stdlib.h>

enum { MOST_STEPS = 10000000 };

static int compare_keys(const void *a, const void *b, void *keys) {
    size_t i = *(const size_t *)a, j = *(const size_t *)b;
    int order = strcmp(((const char **)keys)[i], ((const char **)keys)[j]);
    return order ? order : KSV_ORDER(i, j);
}

size_t *ksv_catalog_order(ksv_scope *scope, const ksv_catalog *catalog) {
    size_t *order = ksv_indices(scope, catalog->configs);
    qsort_r(order, catalog->configs, sizeof *order, compare_keys, catalog->keys);
    return order;
}

size_t ksv_catalog_find(const ksv_catalog *catalog, const size_t *order, const char *key) {
    for (size_t low = 0, high = catalog->configs; low < high;) {
        size_t middle = (low + high) / 2;
        int side = strncmp(key, catalog->keys[order[middle]], KSV_KEY_LENGTH);
        if (side == 0)
            return order[middle];
        low = side > 0 ? middle + 1 : low;
        high = side < 0 ? middle : high;
    }
    return catalog->configs;
}

static int compare_steps(const void *a, const void *b) {
    return KSV_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

int64_t *ksv_catalog_steps(ksv_scope *scope, const ksv_catalog *catalog, size_t *count) {
    /* Configurations with one `every` share its multiples, and a study has few such values. */
    ksv_recording *longest = ksv_alloc(scope, catalog->configs, sizeof *longest);
    size_t kinds = 0, total = catalog->configs;
    for (const ksv_recording *r = catalog->recordings; r < catalog->recordings + catalog->configs;
         r++) {
        size_t kind = 0;
        while (kind < kinds && longest[kind].every != r->every)
            kind++;
        kinds = ksv_max(kinds, kind + 1);
        longest[kind] = r->planned > longest[kind].planned ? *r : longest[kind];
    }
    for (size_t kind = 0; kind < kinds; kind++) {
        if (ksv_record_count(&longest[kind]) > MOST_STEPS)
            ksv_fail(scope, KSV_BAD_INPUT,
                     "a run would have %zu records, and the limit is %d; raise record.every",
                     ksv_record_count(&longest[kind]), MOST_STEPS);
        total += ksv_record_count(&longest[kind]);
    }
    int64_t *steps = ksv_alloc(scope, total, sizeof *steps), *next = steps;
    for (size_t i = 0; i < catalog->configs; i++)
        *next++ = (int64_t)catalog->recordings[i].planned;
    for (size_t kind = 0; kind < kinds; kind++)
        for (size_t i = 0; i < ksv_record_count(&longest[kind]); i++)
            *next++ = (int64_t)ksv_record_step(&longest[kind], i);
    qsort(steps, total, sizeof *steps, compare_steps);
    *count = 0;
    for (size_t i = 0; i < total; i++)
        if (i == 0 || steps[i] != steps[*count - 1])
            steps[(*count)++] = steps[i];
    ksv_release(longest);
    return steps;
}

unsigned ksv_catalog_metrics(const ksv_catalog *catalog) {
    unsigned metrics = 0;
    for (size_t i = 0; i < catalog->configs; i++)
        metrics |= catalog->recordings[i].metrics;
    return metrics;
}

static double mean_records(const ksv_catalog *catalog) {
    double records = 0;
    for (size_t i = 0; i < catalog->configs; i++)
        records += (double)ksv_record_count(&catalog->recordings[i]);
    return records / (double)catalog->configs;
}

bool ksv_catalog_is_sparse(const ksv_catalog *catalog, size_t steps) {
    return (double)steps > 2 * mean_records(catalog);
}

double ksv_catalog_bytes(ksv_scope *scope, const ksv_catalog *catalog) {
    size_t steps;
    ksv_release(ksv_catalog_steps(scope, catalog, &steps));
    const double packing = 400; /* of what is not recorded */
    double curve = ksv_catalog_is_sparse(catalog, steps)
                       ? mean_records(catalog) + (double)steps / packing
                       : (double)steps;
    double numbers = curve * __builtin_popcount(ksv_catalog_metrics(catalog)) + KSV_FACTS +
                     KSV_OUTPUT_FACTS * (double)catalog->outputs;
    const double a_config = 300, metadata = 6e4; /* bytes */
    return sizeof(double) * numbers * (double)ksv_run_count(catalog) +
           a_config * (double)catalog->configs + metadata;
}

int ksv_label_width(const ksv_catalog *catalog) {
    size_t width = strlen("configuration");
    for (size_t i = 0; i < catalog->configs; i++)
        width = ksv_max(width, strlen(catalog->labels[i]));
    return (int)width;
}
