#include "store/aside.h"

#include "study/estimate.h"
#include "system/messages.h"

#include <stdlib.h>

/* Returns how many runs it has saved. */
static size_t rescue_runs(ksv_inventory *inventory) {
    const ksv_catalog *catalog = inventory->catalog;
    ksv_scope *scope = inventory->scope;
    const char *parts = ksv_path(scope, inventory->folder, KSV_PARTS_NAME);
    ksv_batch batch = ksv_batch_new(scope);
    size_t rescued = 0;
    for (size_t number = 0; number < ksv_run_count(catalog); number++) {
        if (inventory->outcomes[number] == KSV_LIVE ||
            !inventory->stores[inventory->places[number].store].is_spoilt)
            continue;
        ksv_scope *brief = ksv_scope_child(scope);
        ksv_run run = ksv_inventory_run(inventory, brief, number);
        ksv_batch_add(&batch, catalog->keys[number / catalog->trials], number % catalog->trials,
                      &run);
        ksv_scope_free(brief);
        rescued++;
        if (batch.payload.length > KSV_LARGEST_BATCH)
            ksv_batch_save(&batch, scope, parts, &inventory->provenance);
    }
    if (batch.index.length > 0)
        ksv_batch_save(&batch, scope, parts, &inventory->provenance);
    return rescued;
}

typedef struct {
    const char *results, *parts;
} old_names;

static old_names unused_names(ksv_scope *scope, const char *folder) {
    for (size_t n = 1;; n++) {
        old_names names = {
            ksv_path(scope, folder, ksv_format(scope, "results.old-%zu.h5", n)),
            ksv_path(scope, folder, ksv_format(scope, KSV_PARTS_NAME ".old-%zu", n))};
        if (!ksv_exists(names.results) && !ksv_exists(names.parts))
            return names;
    }
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const ksv_drop *)a)->key, ((const ksv_drop *)b)->key);
}

/* The label of each drop that the catalog knows, and that has none yet. */
static void find_labels(const ksv_inventory *inventory, const ksv_catalog *catalog,
                        const char **labels) {
    const size_t *order = ksv_catalog_order(inventory->scope, catalog);
    for (size_t i = 0; i < inventory->drop_count && catalog->labels; i++) {
        size_t config = ksv_catalog_find(catalog, order, inventory->drops[i].key);
        if (!labels[i] && config < catalog->configs)
            labels[i] = catalog->labels[config];
    }
}

static void name_drops(const ksv_inventory *inventory, const ksv_catalog *plan) {
    ksv_drop *drops = inventory->drops;
    qsort(drops, inventory->drop_count, sizeof *drops, by_key);
    const char **labels = ksv_alloc(inventory->scope, inventory->drop_count, sizeof *labels);
    find_labels(inventory, plan, labels);
    if (inventory->results)
        find_labels(inventory, ksv_results_catalog(inventory->results), labels);
    for (size_t i = 0, count = 0; i < inventory->drop_count; i++) {
        count += drops[i].count;
        if (i + 1 < inventory->drop_count && by_key(&drops[i], &drops[i + 1]) == 0)
            continue;
        ksv_say("Dropped %zu run%s of '%s': %s", count, count > 1 ? "s" : "",
                labels[i] ? labels[i] : drops[i].key, drops[i].reason);
        count = 0;
    }
}

void ksv_set_aside(ksv_inventory *inventory, const ksv_catalog *plan) {
    ksv_scope *scope = inventory->scope;
    size_t rescued = rescue_runs(inventory);
    old_names old = unused_names(scope, inventory->folder);
    for (size_t i = 0; i < inventory->store_count; i++) {
        const char *path = inventory->stores[i].path;
        if (!inventory->stores[i].is_spoilt)
            continue;
        if (i > 0)
            ksv_make_folders(scope, old.parts);
        ksv_move(scope, path, i ? ksv_path(scope, old.parts, strrchr(path, '/') + 1) : old.results);
    }
    if (inventory->damage)
        ksv_say("kernsieve: %s; %zu runs were salvaged", inventory->damage, rescued);
    if (inventory->drop_count > 0)
        name_drops(inventory, plan);
    if (ksv_exists(old.results))
        ksv_say("The old result file is kept as %s", old.results);
    if (ksv_exists(old.parts))
        ksv_say("The old parts are kept in %s", old.parts);
}
