#include "store/inventory.h"

#include "system/messages.h"

#include <stdio.h>

#define WAY_ON                                                                                     \
    "Results are never mixed or overwritten: undo the change, choose a new folder with -o, or "    \
    "set those runs aside with --drop-stale"

typedef struct {
    ksv_inventory *found;
    ksv_survey rules;
    const size_t *order;
    ksv_buffer outdated; /* the learners whose stored runs have another numerics version */
    /* The store in hand: */
    size_t store;
    const ksv_provenance *stored;
    ksv_field conflict;
    bool has_kept_run;
} surveyor;

/* The checksums are lines of a digest, two spaces and a name. */
static void refuse_changed_data(const surveyor *self) {
    ksv_scope *scope = self->found->scope;
    const char *own =
        ksv_format(scope, "%s\n", self->found->catalog->provenance.fields[KSV_DATA_CHECKSUMS]);
    const int digits = 2 * KSV_DIGEST_BYTES;
    for (const char *line = self->stored->fields[KSV_DATA_CHECKSUMS];
         strlen(line) > (size_t)digits + 2;) {
        int length = (int)strcspn(line, "\n");
        if (length > digits + 2 && !strstr(own, ksv_format(scope, "%.*s", digits, line)) &&
            strstr(own, ksv_format(scope, "%.*s\n", length - digits, line + digits)))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "the file %.*s has changed since %s stored runs with it (its SHA-256 "
                     "differs). " WAY_ON,
                     length - digits - 2, line + digits + 2, self->found->folder);
        line += length + (line[length] != '\0');
    }
}

/* `label` may be NULL. */
static _Noreturn void refuse_unlisted(const surveyor *self, size_t config, const char *label) {
    const ksv_inventory *found = self->found;
    ksv_field field = self->conflict;
    if (field != KSV_FIELDS)
        ksv_fail(found->scope, KSV_BAD_INPUT,
                 "%s holds runs with %s '%s', and this study has '%s'. " WAY_ON, found->folder,
                 ksv_field_names[field], self->stored->fields[field],
                 found->catalog->provenance.fields[field]);
    if (config < found->catalog->configs)
        ksv_fail(found->scope, KSV_BAD_INPUT,
                 "%s holds more than %zu trials, so this study would drop stored runs. " WAY_ON,
                 found->folder, found->catalog->trials);
    refuse_changed_data(self);
    ksv_fail(found->scope, KSV_BAD_INPUT,
             "%s holds runs of %s, whose settings this study lacks, so it would drop them. " WAY_ON,
             found->folder, label ? ksv_format(found->scope, "'%s'", label) : "a configuration");
}

void ksv_refuse_stale(const ksv_inventory *inventory, const char *learners) {
    ksv_fail(inventory->scope, KSV_BAD_INPUT,
             "%s holds stale runs of %.700s. Results are never mixed: recompute those runs with "
             "--drop-stale, or choose a new folder with -o",
             inventory->folder, learners);
}

static bool is_outdated(surveyor *self, const char *learner) {
    unsigned stored = ksv_learner_version(self->stored, learner),
             own = ksv_learner_version(&self->found->catalog->provenance, learner);
    if (stored == own)
        return false;
    char *entry = ksv_format(self->found->scope, "; %s (numerics version %u, and now %u)", learner,
                             stored, own);
    if (!strstr(self->outdated.data, entry))
        ksv_buffer_print(&self->outdated, "%s", entry);
    ksv_release(entry);
    return true;
}

/* Why a stored run is left out; NULL if it is this study's. */
static const char *objection(surveyor *self, size_t config, size_t trial, const char *label) {
    const ksv_catalog *catalog = self->found->catalog;
    if (self->conflict != KSV_FIELDS || config == catalog->configs || trial >= catalog->trials) {
        if (!self->rules.may_drop)
            refuse_unlisted(self, config, label);
        return self->conflict == KSV_FIELDS
                   ? "the study no longer lists them, with those settings and files"
                   : "their seed, record, numerics or BLAS differ";
    }
    if (is_outdated(self, catalog->learners[config]))
        return "the learner has another numerics version";
    return self->rules.is_stale && self->rules.is_stale[config]
               ? "this build computes the learner differently"
               : NULL;
}

static void note_drop(ksv_inventory *found, const char *key, const char *reason) {
    ksv_drop *last = found->drop_count ? &found->drops[found->drop_count - 1] : NULL;
    if (!last || last->reason != reason || strncmp(last->key, key, KSV_KEY_LENGTH) != 0) {
        found->drops = ksv_grow(found->scope, found->drops, found->drop_count + 1, sizeof *last);
        last = &found->drops[found->drop_count++];
        memcpy(last->key, key, strnlen(key, KSV_KEY_LENGTH));
        last->reason = reason;
    }
    last->count++;
}

typedef struct {
    const char *key, *label;
    size_t config, trial; /* the configuration's number in this study, or their count */
    int8_t outcome;
    uint64_t offset;
} stored_run;

static void note_run(surveyor *self, stored_run run) {
    ksv_inventory *found = self->found;
    const char *reason = objection(self, run.config, run.trial, run.label);
    if (reason) {
        found->stores[self->store].is_spoilt = true;
        note_drop(found, run.key, reason);
        return;
    }
    if (!self->has_kept_run)
        ksv_provenance_merge(found->scope, &found->provenance, self->stored);
    self->has_kept_run = true;
    size_t number = run.config * found->catalog->trials + run.trial;
    if (found->outcomes[number] != KSV_LIVE)
        return;
    found->outcomes[number] = run.outcome;
    found->places[number] = (ksv_place){self->store, run.offset};
    found->stored++;
}

static void begin_store(surveyor *self, size_t store, const ksv_provenance *stored) {
    self->store = store;
    self->stored = stored;
    self->conflict = ksv_provenance_conflict(stored, &self->found->catalog->provenance);
    self->has_kept_run = false;
    self->found->stores[store].builds =
        ksv_format(self->found->scope, "%s", stored->fields[KSV_SOURCE_DIGEST]);
}

static void survey_results(surveyor *self) {
    ksv_inventory *found = self->found;
    ksv_examination examined = ksv_results_examine(found->scope, found->stores[0].path,
                                                   self->rules.depth >= KSV_WHOLE_RESULTS);
    found->results = examined.results;
    found->damage = examined.damage;
    found->stores[0].is_spoilt = examined.damage != NULL;
    if (!found->results)
        return;
    const ksv_catalog *there = ksv_results_catalog(found->results);
    const int8_t *outcome = examined.outcomes;
    begin_store(self, 0, &there->provenance);
    for (size_t i = 0; i < there->configs; i++) {
        stored_run run = {.key = there->keys[i],
                          .label = there->labels ? there->labels[i] : NULL,
                          .config = ksv_catalog_find(found->catalog, self->order, there->keys[i])};
        if (run.config < found->catalog->configs)
            found->configs_there[run.config] = i;
        for (; run.trial < there->trials; run.trial++) {
            run.outcome = *outcome++;
            if (run.outcome != KSV_LIVE)
                note_run(self, run);
        }
    }
}

static void survey_part(surveyor *self, size_t store) {
    const char *path = self->found->stores[store].path;
    bool thoroughly = self->rules.depth >= KSV_WHOLE_PARTS;
    if (!ksv_exists(path))
        return; /* merged, or set aside, since the listing */
    ksv_scope *brief = ksv_scope_child(self->found->scope);
    ksv_part part = ksv_part_read(ksv_file_open(brief, path, KSV_FAILED), thoroughly);
    if (part.damage) {
        ksv_say("kernsieve: %s is damaged (%s); its runs count as missing", path, part.damage);
        self->found->damaged_parts++;
        if (thoroughly) /* or it is named again */
            (void)rename(path, ksv_format(brief, "%s" KSV_DAMAGED_SUFFIX, path));
    } else {
        begin_store(self, store, &part.provenance);
    }
    for (size_t i = 0; i < part.count; i++) {
        const ksv_part_entry *entry = &part.entries[i];
        note_run(self, (stored_run){.key = entry->key,
                                    .config = ksv_catalog_find(self->found->catalog, self->order,
                                                               entry->key),
                                    .trial = entry->trial,
                                    .outcome = (int8_t)entry->outcome,
                                    .offset = part.payload_at + entry->offset});
    }
    ksv_scope_free(brief);
}

ksv_inventory *ksv_inventory_take(ksv_scope *scope, const char *folder, const ksv_catalog *catalog,
                                  ksv_survey survey) {
    const char **parts = ksv_list_own(scope, ksv_path(scope, folder, KSV_PARTS_NAME),
                                      KSV_PART_NAME_DIGITS, KSV_PART_SUFFIX);
    size_t runs = ksv_run_count(catalog), stores = 1 + ksv_name_count(parts);
    ksv_inventory *found = ksv_alloc(scope, 1, sizeof *found);
    *found = (ksv_inventory){.scope = scope,
                             .folder = folder,
                             .catalog = catalog,
                             .outcomes = ksv_alloc(scope, runs, 1),
                             .places = ksv_alloc(scope, runs, sizeof(ksv_place)),
                             .stores = ksv_alloc(scope, stores, sizeof(ksv_store)),
                             .store_count = stores,
                             .configs_there = ksv_alloc(scope, catalog->configs, sizeof(size_t)),
                             .provenance = catalog->provenance};
    for (size_t field = KSV_PROGRAM_VERSION; field < KSV_FIELDS; field++)
        found->provenance.fields[field] = "";
    for (size_t i = 0; i < stores; i++)
        found->stores[i].path = i ? parts[i - 1] : ksv_path(scope, folder, KSV_RESULTS_NAME);
    surveyor self = {.found = found,
                     .rules = survey,
                     .order = ksv_catalog_order(scope, catalog),
                     .outdated = ksv_buffer_new(scope)};
    if (ksv_exists(found->stores[0].path))
        survey_results(&self);
    for (size_t i = 1; i < stores; i++)
        survey_part(&self, i);
    if (self.outdated.length && !survey.may_drop)
        ksv_refuse_stale(found, self.outdated.data + strlen("; "));
    return found;
}

ksv_run ksv_inventory_run(ksv_inventory *self, ksv_scope *scope, size_t number) {
    size_t config = number / self->catalog->trials;
    ksv_place place = self->places[number];
    if (place.store == 0)
        return ksv_results_get(self->results, scope, self->configs_there[config],
                               number % self->catalog->trials);
    ksv_file **part = &self->open_parts[place.store % KSV_OPEN_PARTS];
    if (!*part || (*part)->path != self->stores[place.store].path) {
        ksv_release(*part);
        *part = ksv_file_open(self->scope, self->stores[place.store].path, KSV_FAILED);
    }
    ksv_run run = ksv_part_run(*part, scope, place.offset,
                               ksv_record_count(&self->catalog->recordings[config]));
    run.outcome = (ksv_outcome)self->outcomes[number];
    return run;
}

bool ksv_has_spoilt_stores(const ksv_inventory *inventory) {
    return inventory->damage || inventory->drop_count > 0;
}
