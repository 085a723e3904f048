#include "study/folder.h"

#include "study/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Two bytes of one file: the first guards the stored files, the second marks a job at work. */
enum { STORE, ACTIVE };

static void unlock(void *descriptor) {
    if (*(int *)descriptor >= 0)
        close(*(int *)descriptor);
}

static int *open_lock(ksv_scope *scope, const char *folder) {
    const char *path = ksv_path(scope, folder, ".lock");
    int *descriptor = ksv_resource(scope, sizeof *descriptor, unlock);
    *descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    return descriptor;
}

static int *lock_byte(ksv_scope *scope, const char *folder, off_t byte, bool alone) {
    int *descriptor = open_lock(scope, folder);
    struct flock lock = {.l_type = alone ? F_WRLCK : F_RDLCK, .l_start = byte, .l_len = 1};
    while (fcntl(*descriptor, F_OFD_SETLKW, &lock) != 0 && errno == EINTR)
        continue;
    return descriptor;
}

void *ksv_folder_lock(ksv_scope *scope, const char *folder, bool alone) {
    return lock_byte(scope, folder, STORE, alone);
}

bool ksv_folder_is_active(ksv_scope *scope, const char *folder) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = ACTIVE, .l_len = 1};
    return fcntl(*open_lock(scope, folder), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

typedef struct {
    const char *path;
    ksv_catalog catalog;
} reading;

static void read_catalog(ksv_scope *scope, void *context) {
    reading *self = context;
    ksv_results *results = ksv_results_open(scope, self->path, false);
    self->catalog = *ksv_results_catalog(results);
    ksv_results_close(results);
}

/* It has no configurations if the file is absent or damaged. */
static ksv_catalog try_catalog(ksv_scope *scope, const char *folder, const char *name) {
    reading self = {ksv_path(scope, folder, name)};
    (void)ksv_try(scope, read_catalog, &self, &(ksv_error){""});
    return self.catalog;
}

ksv_catalog ksv_folder_catalog(ksv_scope *scope, const char *folder) {
    reading self = {ksv_path(scope, folder, KSV_RESULTS_NAME),
                    try_catalog(scope, folder, KSV_PLAN_NAME)};
    if (!self.catalog.configs && !ksv_exists(self.path))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s holds no study; start or resume one with `kernsieve run STUDY -o DIR`",
                 folder);
    if (!self.catalog.configs)
        read_catalog(scope, &self);
    return self.catalog;
}

const char *ksv_folder_core(ksv_scope *scope, const char *folder) {
    const char *core =
        try_catalog(scope, folder, KSV_RESULTS_NAME).provenance.fields[KSV_BLAS_CORE];
    return core ? core : try_catalog(scope, folder, KSV_PLAN_NAME).provenance.fields[KSV_BLAS_CORE];
}

static bool covers(ksv_scope *scope, const ksv_catalog *wider, const ksv_catalog *narrower) {
    const size_t *order = ksv_catalog_order(scope, wider);
    for (size_t i = 0; i < narrower->configs; i++)
        if (ksv_catalog_find(wider, order, narrower->keys[i]) == wider->configs)
            return false;
    return narrower->trials <= wider->trials &&
           ksv_provenance_conflict(&wider->provenance, &narrower->provenance) == KSV_FIELDS;
}

bool ksv_same_plan(const ksv_catalog *a, const ksv_catalog *b) {
    if (a->configs != b->configs || !ksv_equal(a->study, b->study))
        return false;
    for (size_t i = 0; i < a->configs; i++)
        if (!ksv_equal(a->keys[i], b->keys[i]))
            return false;
    return ksv_provenance_conflict(&a->provenance, &b->provenance) == KSV_FIELDS;
}

static void require_space(ksv_scope *scope, const char *folder, const ksv_catalog *catalog) {
    struct statvfs disk;
    double needed = ksv_catalog_bytes(scope, catalog);
    if (statvfs(folder, &disk) == 0 && disk.f_blocks > 0 &&
        needed > (double)disk.f_bavail * (double)disk.f_frsize)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the result file would take %s, and %s has %s of space left; make room, or record "
                 "less with record.every or record.metrics",
                 ksv_size(needed).text, folder,
                 ksv_size((double)disk.f_bavail * (double)disk.f_frsize).text);
}

static bool is_current(const ksv_catalog *plan, const ksv_catalog *catalog) {
    return ksv_same_plan(plan, catalog) && ksv_equal(plan->folder, catalog->folder);
}

const int8_t *ksv_folder_claim(ksv_scope *scope, const char *folder, const ksv_study *study,
                               bool thoroughly) {
    const ksv_catalog *catalog = &study->catalog;
    ksv_make_folders(scope, folder);
    ksv_scope *brief = ksv_scope_child(scope);
    void *lock = ksv_folder_lock(brief, folder, false);
    ksv_catalog plan = try_catalog(brief, folder, KSV_PLAN_NAME);
    if (!is_current(&plan, catalog)) {
        ksv_release(lock);
        ksv_folder_lock(brief, folder, true);
        plan = try_catalog(brief, folder, KSV_PLAN_NAME);
    }
    ksv_inventory inventory = ksv_inventory_take(brief, folder, catalog, thoroughly);
    if (inventory.stored < ksv_run_count(catalog))
        require_space(brief, folder, catalog);
    if (!is_current(&plan, catalog)) {
        if (plan.configs && !covers(brief, catalog, &plan) && ksv_folder_is_active(brief, folder))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "another job is running a different study in %s; choose a new folder with -o",
                     folder);
        ksv_file *draft = ksv_draft_new(brief, folder);
        ksv_results_create(brief, draft->path, study);
        ksv_draft_publish(draft, ksv_path(brief, folder, KSV_PLAN_NAME));
    }
    lock_byte(scope, folder, ACTIVE, false);
    int8_t *outcomes = ksv_alloc(scope, ksv_run_count(catalog), 1);
    memcpy(outcomes, inventory.outcomes, ksv_run_count(catalog));
    ksv_scope_free(brief);
    return outcomes;
}

void ksv_folder_save(ksv_scope *scope, const char *folder, ksv_batch *batch,
                     const ksv_provenance *provenance) {
    ksv_scope *brief = ksv_scope_child(scope);
    const char *parts = ksv_path(brief, folder, KSV_PARTS_NAME);
    ksv_folder_lock(brief, folder, false);
    ksv_make_folders(brief, parts);
    ksv_batch_save(batch, brief, parts, provenance);
    ksv_scope_free(brief);
}
