#include "store/folder.h"

#include "system/locks.h"
#include "tables/pages.h"

#include <unistd.h>

/* Two bytes of one file: the first guards the stored files, the second marks a job at work. */
enum { STORE, ACTIVE };

static const char *lock_path(ksv_scope *scope, const char *folder) {
    return ksv_path(scope, folder, ".lock");
}

void *ksv_folder_lock(ksv_scope *scope, const char *folder, bool alone) {
    return ksv_lock_byte(scope, lock_path(scope, folder), STORE, alone);
}

bool ksv_folder_is_active(ksv_scope *scope, const char *folder) {
    return ksv_is_byte_locked(scope, lock_path(scope, folder), ACTIVE);
}

void ksv_folder_mark_active(ksv_scope *scope, const char *folder) {
    ksv_lock_byte(scope, lock_path(scope, folder), ACTIVE, false);
}

typedef struct {
    const char *path;
    bool thoroughly;
    ksv_examination found;
} reading;

static void examine(ksv_scope *scope, void *context) {
    reading *self = context;
    self->found = ksv_results_examine(scope, self->path, self->thoroughly);
}

/* It has no configurations if the file is absent or foreign, or is damaged and must be sound. */
static ksv_catalog try_catalog(ksv_scope *scope, reading self, bool must_be_sound) {
    if (ksv_try(scope, examine, &self, &(ksv_error){""}) != KSV_OK || !self.found.results)
        return (ksv_catalog){0};
    ksv_catalog catalog = *ksv_results_catalog(self.found.results);
    ksv_results_close(self.found.results);
    return self.found.damage && must_be_sound ? (ksv_catalog){0} : catalog;
}

ksv_catalog ksv_folder_plan(ksv_scope *scope, const char *folder, bool thoroughly) {
    return try_catalog(
        scope, (reading){.path = ksv_path(scope, folder, KSV_PLAN_NAME), .thoroughly = thoroughly},
        true);
}

ksv_catalog ksv_folder_catalog(ksv_scope *scope, const char *folder) {
    ksv_catalog catalog = ksv_folder_plan(scope, folder, false);
    const char *path = ksv_path(scope, folder, KSV_RESULTS_NAME);
    if (catalog.configs)
        return catalog;
    if (!ksv_exists(path))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s holds no study; start or resume one with `kernsieve run STUDY -o DIR`",
                 folder);
    ksv_results *results = ksv_results_open(scope, path, false);
    catalog = *ksv_results_catalog(results);
    ksv_results_close(results);
    return catalog;
}

const char *ksv_folder_core(ksv_scope *scope, const char *folder) {
    reading results = {.path = ksv_path(scope, folder, KSV_RESULTS_NAME)};
    const char *core = try_catalog(scope, results, false).provenance.fields[KSV_BLAS_CORE];
    return core ? core : ksv_folder_plan(scope, folder, false).provenance.fields[KSV_BLAS_CORE];
}

bool ksv_same_plan(const ksv_catalog *a, const ksv_catalog *b) {
    if (a->configs != b->configs || !ksv_equal(a->study, b->study))
        return false;
    for (size_t i = 0; i < a->configs; i++)
        if (!ksv_equal(a->keys[i], b->keys[i]))
            return false;
    return ksv_provenance_conflict(&a->provenance, &b->provenance) == KSV_FIELDS;
}

void ksv_folder_save(ksv_scope *scope, const char *folder, ksv_batch *batch,
                     const ksv_provenance *provenance) {
    ksv_scope *brief = ksv_scope_child(scope);
    ksv_folder_lock(brief, folder, false);
    ksv_batch_save(batch, brief, ksv_path(brief, folder, KSV_PARTS_NAME), provenance);
    ksv_scope_free(brief);
}

void ksv_folder_clear_work(ksv_scope *scope, const char *folder, bool with_pages) {
    const char *work = ksv_path(scope, folder, KSV_WORK_NAME);
    const char *suffixes[] = {".deal", ".board", with_pages ? KSV_PAGES_SUFFIX : NULL, NULL};
    for (const char *const *suffix = suffixes; *suffix; suffix++)
        for (const char **path = ksv_list_own(scope, work, KSV_KEY_LENGTH, *suffix); *path; path++)
            unlink(*path);
    if (!with_pages)
        return;
    ksv_remove_drafts(scope, work);
    unlink(ksv_path(scope, work, "lock"));
    rmdir(work);
}
