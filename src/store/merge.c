/* Gathers the stored runs into a copy of the plan. */
#include "store/aside.h"
#include "store/checkpoint_store.h"
#include "store/folder.h"
#include "store/kept_models.h"
#include "system/messages.h"

#include <unistd.h>

enum { SHED_BYTES = 32 << 20 };

static void copy_file(ksv_scope *scope, const char *path, const ksv_file *to) {
    ksv_file *from = ksv_file_open(scope, path, KSV_BAD_INPUT);
    char *block = ksv_alloc(scope, KSV_FILE_BLOCK, 1);
    for (size_t offset = 0, count; (count = ksv_file_read(from, offset, block, KSV_FILE_BLOCK)) > 0;
         offset += count)
        ksv_file_write(to, block, count);
}

static void gather(ksv_scope *scope, const char *folder, ksv_inventory *inventory, const char *name,
                   ksv_run_listener *listener) {
    const ksv_catalog *catalog = inventory->catalog;
    ksv_file *draft = ksv_draft_new(scope, folder);
    copy_file(scope, ksv_path(scope, folder, KSV_PLAN_NAME), draft);
    ksv_results *out = ksv_results_open(scope, draft->path, true);
    size_t runs_a_shed = 1 + (size_t)(SHED_BYTES * (double)ksv_run_count(catalog) /
                                      ksv_catalog_bytes(scope, catalog));
    for (size_t number = 0, written = 0; number < ksv_run_count(catalog); number++) {
        if (inventory->outcomes[number] == KSV_LIVE)
            continue;
        size_t config = number / catalog->trials, trial = number % catalog->trials;
        ksv_scope *brief = ksv_scope_child(scope);
        ksv_run run = ksv_inventory_run(inventory, brief, number);
        ksv_results_put(out, config, trial, &run);
        listener->see(listener, catalog, config, trial, &run);
        if (++written % runs_a_shed == 0)
            ksv_file_shed(draft);
        ksv_scope_free(brief);
    }
    ksv_results_catalog(out)->provenance = inventory->provenance;
    ksv_results_close(out);
    ksv_draft_publish(draft, ksv_path(scope, folder, name));
}

/* Whatever cannot be removed is harmless, and is tried again by the next merge. */
static void tidy(ksv_scope *scope, const char *folder, const ksv_inventory *inventory) {
    const char *parts = ksv_path(scope, folder, KSV_PARTS_NAME);
    for (size_t i = 1; i < inventory->store_count; i++)
        unlink(inventory->stores[i].path);
    for (const char **part =
             ksv_list_own(scope, parts, KSV_PART_NAME_DIGITS, KSV_PART_SUFFIX KSV_DAMAGED_SUFFIX);
         *part; part++)
        unlink(*part);
    ksv_remove_checkpoints(scope, folder);
    ksv_folder_clear_work(scope, folder, true);
    ksv_remove_drafts(scope, parts);
    ksv_remove_drafts(scope, folder);
    rmdir(parts);
    unlink(ksv_path(scope, folder, KSV_PARTIAL_NAME));
}

bool ksv_is_merged(const ksv_inventory *inventory) {
    bool is_merged = inventory->results && !inventory->damage &&
                     ksv_same_plan(ksv_results_catalog(inventory->results), inventory->catalog);
    for (size_t run = 0; run < ksv_run_count(inventory->catalog); run++)
        is_merged &= inventory->outcomes[run] != KSV_LIVE && !inventory->places[run].store;
    return is_merged;
}

/* The plan lists the builds whose runs are known to agree. */
static void refuse_unchecked_builds(const ksv_inventory *inventory) {
    const char *builds = inventory->provenance.fields[KSV_SOURCE_DIGEST];
    if (strchr(builds, ';') &&
        !ksv_lists_all(inventory->catalog->provenance.fields[KSV_SOURCE_DIGEST], builds))
        ksv_fail(inventory->scope, KSV_BAD_INPUT,
                 "%s holds runs of several builds, which may not agree; `kernsieve run` on the "
                 "study checks them, and merges",
                 inventory->folder);
}

/* A result file begins as a copy of the plan, and would inherit its damage. */
static void require_plan(ksv_scope *scope, const char *folder) {
    if (!ksv_folder_plan(scope, folder, true).configs)
        ksv_fail(
            scope, KSV_BAD_INPUT,
            "%s is missing or damaged; `kernsieve run` on the study writes it anew, and merges",
            ksv_path(scope, folder, KSV_PLAN_NAME));
}

ksv_tally ksv_folder_merge(ksv_scope *parent, const char *folder, bool partial,
                           ksv_run_listener *listener) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_folder_lock(scope, folder, !partial);
    ksv_catalog plan = ksv_folder_catalog(scope, folder);
    const ksv_survey survey = {.depth = KSV_WHOLE_PARTS};
    ksv_inventory *inventory = ksv_inventory_take(scope, folder, &plan, survey);
    refuse_unchecked_builds(inventory);
    if (partial || !ksv_is_merged(inventory))
        require_plan(scope, folder);
    if (inventory->damage && partial) {
        ksv_say("kernsieve: %s; its unreadable runs count as missing", inventory->damage);
    } else if (inventory->damage) {
        ksv_set_aside(inventory, &plan);
        inventory = ksv_inventory_take(scope, folder, &plan, survey);
    }
    ksv_tally tally = {inventory->stored, ksv_run_count(&plan)};
    if (partial) {
        gather(scope, folder, inventory, KSV_PARTIAL_NAME, listener);
    } else if (tally.stored == tally.runs) {
        bool is_new = !ksv_is_merged(inventory);
        if (is_new)
            gather(scope, folder, inventory, KSV_RESULTS_NAME, listener);
        tidy(scope, folder, inventory);
        ksv_kept_models_publish(scope, ksv_path(scope, folder, KSV_RESULTS_NAME), &plan, folder,
                                is_new);
    }
    ksv_scope_free(scope);
    return tally;
}
