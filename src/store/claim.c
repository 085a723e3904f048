/* Makes a study the plan of its folder. */
#include "store/aside.h"
#include "store/folder.h"
#include "store/staleness.h"
#include "system/messages.h"

#include <sys/statvfs.h>

typedef struct {
    ksv_scope *scope; /* holds the lock */
    const char *folder;
    const ksv_study *study;
    ksv_claim terms;
    ksv_catalog plan; /* as it was found; it has no configurations if there was none */
    ksv_inventory *inventory;
} claimant;

static const char *own_build(const claimant *self) {
    return self->study->catalog.provenance.fields[KSV_SOURCE_DIGEST];
}

/* A plan lists the build that wrote it, and then those whose stored runs that one has checked. */
static bool is_own_plan(const claimant *self) {
    return self->plan.configs &&
           ksv_starts_with(self->plan.provenance.fields[KSV_SOURCE_DIGEST], own_build(self));
}

static const char *checked_builds(const claimant *self) {
    return is_own_plan(self) ? self->plan.provenance.fields[KSV_SOURCE_DIGEST] : own_build(self);
}

/* Marks the stores that are checked. An unknown build can add runs and leave the plan as it was, so
 * a thorough claim does not take the plan's word for a store that only it has computed. */
static bool has_unchecked_runs(const claimant *self) {
    bool has_unchecked = false;
    for (size_t i = 0; i < self->inventory->store_count; i++) {
        ksv_store *store = &self->inventory->stores[i];
        store->is_checked =
            !store->builds ||
            (ksv_lists_all(checked_builds(self), store->builds) &&
             !(self->terms.thoroughly && ksv_equal(store->builds, KSV_UNKNOWN_BUILD)));
    }
    for (size_t run = 0; run < ksv_run_count(self->inventory->catalog); run++)
        has_unchecked |= self->inventory->outcomes[run] != KSV_LIVE &&
                         !self->inventory->stores[self->inventory->places[run].store].is_checked;
    return has_unchecked;
}

static bool is_current(const claimant *self) {
    const ksv_catalog *catalog = &self->study->catalog;
    return is_own_plan(self) && ksv_same_plan(&self->plan, catalog) &&
           ksv_equal(self->plan.folder, catalog->folder);
}

static bool covers_plan(const claimant *self) {
    const ksv_catalog *catalog = &self->study->catalog, *plan = &self->plan;
    const size_t *order = ksv_catalog_order(self->scope, catalog);
    for (size_t i = 0; i < plan->configs; i++)
        if (ksv_catalog_find(catalog, order, plan->keys[i]) == catalog->configs)
            return false;
    return plan->trials <= catalog->trials &&
           ksv_provenance_conflict(&catalog->provenance, &plan->provenance) == KSV_FIELDS;
}

static void lock(claimant *self, ksv_scope *parent, bool alone) {
    ksv_scope_free(self->scope);
    self->scope = ksv_scope_child(parent);
    ksv_folder_lock(self->scope, self->folder, alone);
    self->plan = ksv_folder_plan(self->scope, self->folder, self->terms.thoroughly);
}

static void take_inventory(claimant *self, const bool *is_stale) {
    self->inventory = ksv_inventory_take(
        self->scope, self->folder, &self->study->catalog,
        (ksv_survey){.depth = self->terms.thoroughly ? KSV_WHOLE_PARTS : KSV_INDICES,
                     .may_drop = self->terms.may_drop,
                     .is_stale = is_stale});
}

/* Its runs could be another study's, which the user may still want. */
static void refuse_unknown_results(const claimant *self) {
    const ksv_inventory *inventory = self->inventory;
    if (inventory->damage && !inventory->results && !self->terms.may_drop &&
        !(self->plan.configs ? covers_plan(self) : ksv_is_hdf5(inventory->stores[0].path)))
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "%s, and may not be this study's; move it, choose a new folder with -o, or set it "
                 "aside with --drop-stale",
                 inventory->damage);
}

static void refuse_other_jobs(const claimant *self) {
    if (!self->plan.configs || !ksv_folder_is_active(self->scope, self->folder))
        return;
    if (!covers_plan(self))
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "another job is running a different study in %s; choose a new folder with -o",
                 self->folder);
    if (!is_own_plan(self))
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "another build of kernsieve is at work in %s, and their runs could mix; stop it, "
                 "or wait for it",
                 self->folder);
}

static void check_other_builds(claimant *self) {
    ksv_say("Another build computed runs in %s; recomputing the start of some", self->folder);
    ksv_staleness found =
        ksv_find_stale(self->inventory, self->study, self->terms.may_drop, self->terms.watcher);
    if (found.learners && !self->terms.may_drop)
        ksv_refuse_stale(self->inventory, found.learners);
    if (found.learners)
        take_inventory(self, found.is_stale);
}

static void require_space(const claimant *self) {
    const ksv_catalog *catalog = &self->study->catalog;
    struct statvfs disk;
    if (self->inventory->stored == ksv_run_count(catalog) || statvfs(self->folder, &disk) != 0)
        return;
    double needed = ksv_catalog_bytes(self->scope, catalog),
           spare = (double)disk.f_bavail * (double)disk.f_frsize;
    if (disk.f_blocks > 0 && needed > spare)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "the result file would take %s, and %s has %s of space left; make room, or record "
                 "less with record.every or record.metrics",
                 ksv_size(needed).text, self->folder, ksv_size(spare).text);
}

static void publish_plan(const claimant *self) {
    ksv_study planned = *self->study;
    planned.catalog.provenance.fields[KSV_SOURCE_DIGEST] = ksv_list_union(
        self->scope, own_build(self), self->inventory->provenance.fields[KSV_SOURCE_DIGEST]);
    ksv_file *draft = ksv_draft_new(self->scope, self->folder);
    ksv_results_create(self->scope, draft->path, &planned);
    ksv_draft_publish(draft, ksv_path(self->scope, self->folder, KSV_PLAN_NAME));
}

/* Every refusal comes before the first change. */
static void take_over(claimant *self) {
    take_inventory(self, NULL);
    refuse_unknown_results(self);
    refuse_other_jobs(self);
    bool must_check = has_unchecked_runs(self);
    if (must_check)
        check_other_builds(self);
    require_space(self);
    if (ksv_has_spoilt_stores(self->inventory))
        ksv_set_aside(self->inventory, &self->plan);
    if (must_check || !is_current(self))
        publish_plan(self);
}

/* Array tasks start together, so a claim that changes nothing shares the lock. */
static bool join(claimant *self) {
    if (!is_current(self))
        return false;
    take_inventory(self, NULL);
    require_space(self);
    return !has_unchecked_runs(self) && !ksv_has_spoilt_stores(self->inventory);
}

const int8_t *ksv_folder_claim(ksv_scope *scope, const char *folder, const ksv_study *study,
                               ksv_claim terms) {
    claimant self = {.folder = folder, .study = study, .terms = terms};
    ksv_make_folders(scope, folder);
    lock(&self, scope, false);
    if (!join(&self)) {
        lock(&self, scope, true);
        take_over(&self);
    }
    ksv_folder_mark_active(scope, folder);
    size_t runs = ksv_run_count(&study->catalog);
    int8_t *outcomes = ksv_duplicate(scope, self.inventory->outcomes, runs, 1);
    ksv_scope_free(self.scope);
    return outcomes;
}
