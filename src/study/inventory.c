#include "study/inventory.h"

#include "study/messages.h"

#include <stdio.h>

#define WAY_ON                                                                                     \
    "Results are never mixed or overwritten: undo the change, or choose a new folder with -o"

typedef struct {
    ksv_scope *scope;
    const char *folder;
    const size_t *order;
    ksv_inventory found;
} survey;

static void admit(survey *self, const ksv_provenance *stored) {
    const ksv_provenance *own = &self->found.catalog->provenance;
    ksv_field field = ksv_provenance_conflict(stored, own);
    if (field != KSV_FIELDS)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "%s holds runs with %s '%s', and this study has '%s'. " WAY_ON, self->folder,
                 ksv_field_names[field], stored->fields[field], own->fields[field]);
    ksv_provenance_merge(self->scope, &self->found.provenance, stored);
}

/* The checksums are lines of a digest, two spaces and a name. */
static void refuse_changed_data(const survey *self, const ksv_provenance *stored) {
    const char *own =
        ksv_format(self->scope, "%s\n", self->found.catalog->provenance.fields[KSV_DATA_CHECKSUMS]);
    const int digits = 2 * KSV_DIGEST_BYTES;
    for (const char *line = stored->fields[KSV_DATA_CHECKSUMS];
         strlen(line) > (size_t)digits + 2;) {
        int length = (int)strcspn(line, "\n");
        if (length > digits + 2 && !strstr(own, ksv_format(self->scope, "%.*s", digits, line)) &&
            strstr(own, ksv_format(self->scope, "%.*s\n", length - digits, line + digits)))
            ksv_fail(self->scope, KSV_BAD_INPUT,
                     "the data file %.*s has changed since %s stored runs on it (its SHA-256 "
                     "differs). " WAY_ON,
                     length - digits - 2, line + digits + 2, self->folder);
        line += length + (line[length] != '\0');
    }
}

/* The run's number in this study. `label` may be NULL. */
static size_t place_run(const survey *self, const ksv_provenance *stored, size_t config,
                        size_t trial, const char *label) {
    const ksv_catalog *catalog = self->found.catalog;
    if (config == catalog->configs) {
        refuse_changed_data(self, stored);
        ksv_fail(
            self->scope, KSV_BAD_INPUT,
            "%s holds runs of %s, whose settings this study lacks, so it would drop them. " WAY_ON,
            self->folder, label ? ksv_format(self->scope, "'%s'", label) : "a configuration");
    }
    if (trial >= catalog->trials)
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "%s holds more than %zu trials, so this study would drop stored runs. " WAY_ON,
                 self->folder, catalog->trials);
    return config * catalog->trials + trial;
}

static void note(survey *self, size_t run, int8_t outcome, ksv_place place) {
    if (self->found.outcomes[run] != KSV_LIVE)
        return;
    self->found.outcomes[run] = outcome;
    self->found.places[run] = place;
    self->found.stored++;
}

static void survey_results(survey *self, const char *path) {
    ksv_inventory *found = &self->found;
    found->results = ksv_results_open(self->scope, path, false);
    const ksv_catalog *there = ksv_results_catalog(found->results);
    const int8_t *outcomes = ksv_results_outcomes(found->results);
    admit(self, &there->provenance);
    for (size_t i = 0; i < there->configs; i++) {
        size_t config = ksv_catalog_find(found->catalog, self->order, there->keys[i]);
        for (size_t trial = 0; trial < there->trials; trial++, outcomes++)
            if (*outcomes != KSV_LIVE) {
                note(self, place_run(self, &there->provenance, config, trial, there->labels[i]),
                     *outcomes, (ksv_place){0});
                found->configs_there[config] = i;
            }
    }
}

static void survey_part(survey *self, size_t index, bool thoroughly) {
    const char *path = self->found.parts[index];
    if (!ksv_exists(path))
        return; /* merged, or set aside, since the listing */
    ksv_scope *brief = ksv_scope_child(self->scope);
    ksv_part part = ksv_part_read(ksv_file_open(brief, path, KSV_FAILED), thoroughly);
    if (part.damage) {
        ksv_say("kernsieve: %s is damaged (%s); its runs count as missing", path, part.damage);
        self->found.damaged++;
        if (thoroughly)
            (void)rename(
                path, ksv_format(brief, "%s" KSV_DAMAGED_SUFFIX, path)); /* or it is named again */
    } else {
        admit(self, &part.provenance);
    }
    for (size_t i = 0; i < part.count; i++) {
        const ksv_part_entry *entry = &part.entries[i];
        size_t config = ksv_catalog_find(self->found.catalog, self->order, entry->key);
        note(self, place_run(self, &part.provenance, config, entry->trial, NULL),
             (int8_t)entry->outcome, (ksv_place){index + 1, part.payload_at + entry->offset});
    }
    ksv_scope_free(brief);
}

ksv_inventory ksv_inventory_take(ksv_scope *scope, const char *folder, const ksv_catalog *catalog,
                                 bool thoroughly) {
    size_t runs = ksv_run_count(catalog);
    survey self = {scope,
                   folder,
                   ksv_catalog_order(scope, catalog),
                   {catalog, ksv_alloc(scope, runs, 1), ksv_alloc(scope, runs, sizeof(ksv_place)),
                    .parts = ksv_list_own(scope, ksv_path(scope, folder, KSV_PARTS_NAME),
                                          KSV_PART_NAME_DIGITS, KSV_PART_SUFFIX),
                    .configs_there = ksv_alloc(scope, catalog->configs, sizeof(size_t)),
                    .provenance = catalog->provenance}};
    for (size_t field = KSV_PROGRAM_VERSION; field < KSV_FIELDS; field++)
        self.found.provenance.fields[field] = "";
    const char *results = ksv_path(scope, folder, KSV_RESULTS_NAME);
    if (ksv_exists(results))
        survey_results(&self, results);
    for (size_t i = 0; self.found.parts[i]; i++)
        survey_part(&self, i, thoroughly);
    return self.found;
}
