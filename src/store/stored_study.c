#include "store/stored_study.h"

#include "plugins/plugins.h"
#include "store/results.h"
#include "system/text_file.h"

#define MOST_BYTES ((size_t)16 << 20)

/* A stored study names every parameter that its release had. */
static void add_former_values(ksv_scope *scope, ksv_node *entry, bool is_learner) {
    const ksv_node *name = ksv_node_find(entry, "name");
    if (!name || !name->text)
        return;
    const ksv_component *component = is_learner ? &ksv_learner_type_named(scope, name->text)->about
                                                : &ksv_problem_type_named(scope, name->text)->about;
    const ksv_node *tuned = ksv_node_find(entry, "tune");
    for (const ksv_param *const *param = component->params; *param; param++) {
        ksv_node former = {.place = entry->place, .text = ksv_former_value(component, *param)};
        if (former.text && !ksv_equal(former.text, (*param)->fallback) &&
            !ksv_node_find(entry, (*param)->name) &&
            !(tuned && ksv_node_find(tuned, (*param)->name)))
            ksv_node_put(scope, entry, (*param)->name, former);
    }
}

static ksv_node as_its_release_read_it(ksv_scope *scope, ksv_node root) {
    for (const char *const *key = (const char *[]){"problem", "problems", "learners", NULL}; *key;
         key++) {
        const ksv_node *stored = ksv_node_find(&root, *key);
        if (!stored)
            continue;
        ksv_node list = ksv_node_as_list(scope, stored),
                 entries = {.kind = KSV_SEQUENCE, .place = stored->place};
        for (size_t i = 0; i < list.count; i++) {
            ksv_node_append(scope, &entries, list.items[i]);
            add_former_values(scope, &entries.items[i], ksv_equal(*key, "learners"));
        }
        ksv_node_put(scope, &root, *key, entries);
    }
    return root;
}

static ksv_node yaml_of(ksv_scope *scope, const char *source, const char *path) {
    ksv_buffer text = ksv_read_all(scope, path, MOST_BYTES);
    return ksv_yaml_parse(scope, source, text.data, text.length);
}

/* The checksums are lines of a digest, two spaces and a name. Each must be loaded already. */
static void require_plugins(ksv_scope *scope, const char *path, const ksv_node *root,
                            const char *checksums) {
    const ksv_node *list = ksv_node_find(root, "plugins");
    char *rest = ksv_copy(scope, checksums);
    for (char *line; list && (line = strtok_r(rest, "\n", &rest));)
        for (const ksv_node *item = list->items; item != ksv_node_end(list); item++) {
            const char *checksum = ksv_format(scope, "%.*s", 2 * KSV_DIGEST_BYTES, line);
            if (item->text && ksv_equal(line, ksv_format(scope, "%s  %s", checksum,
                                                         ksv_yaml_scalar(scope, item->text))))
                ksv_require_plugin(scope, path, item->text, checksum);
        }
}

static ksv_study *load_stored(ksv_scope *scope, const char *path, const char *folder,
                              const ksv_node *overrides, const char *pages) {
    ksv_results *results = ksv_results_open(scope, path, false);
    ksv_catalog stored = *ksv_results_catalog(results);
    ksv_results_close(results);
    const char *checksums = stored.provenance.fields[KSV_DATA_CHECKSUMS];
    ksv_node root = ksv_yaml_parse(scope, path, stored.study, strlen(stored.study));
    require_plugins(scope, path, &root, checksums);
    ksv_node all = overrides ? *overrides : (ksv_node){.kind = KSV_MAPPING};
    /* A stored file never loads code. */
    ksv_node_put(scope, &all, "plugins", (ksv_node){.kind = KSV_SEQUENCE, .place = path});
    ksv_study *study = ksv_study_of(scope, as_its_release_read_it(scope, root),
                                    (const char *[]){stored.folder, folder, NULL}, &all, pages);
    for (const ksv_source *source = study->sources; source < study->sources + study->source_count;
         source++) {
        const char *named = ksv_format(scope, "  %s\n", ksv_yaml_scalar(scope, source->name));
        if (strstr(ksv_format(scope, "%s\n", checksums), named) &&
            !strstr(checksums, source->checksum))
            ksv_fail(scope, KSV_BAD_INPUT,
                     "the data file %s is not the one that %s used: its SHA-256 differs",
                     source->table->source, path);
    }
    return study;
}

ksv_study *ksv_study_load(ksv_scope *scope, const char *path, const ksv_node *overrides,
                          const char *pages) {
    if (ksv_equal(path, "-"))
        return ksv_study_of(scope, yaml_of(scope, "the study", "/dev/stdin"),
                            (const char *[]){ksv_absolute(scope, "."), NULL}, overrides, pages);
    if (!ksv_exists(path))
        ksv_fail_system(scope, KSV_BAD_INPUT, "open", path);
    const char *folder = ksv_absolute(scope, ksv_folder_of(scope, path));
    if (ksv_is_hdf5(path))
        return load_stored(scope, path, folder, overrides, pages);
    return ksv_study_of(scope, yaml_of(scope, path, path), (const char *[]){folder, NULL},
                        overrides, pages);
}
