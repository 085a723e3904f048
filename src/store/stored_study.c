#include "store/stored_study.h"

#include "plugins/plugins.h"
#include "store/results.h"
#include "system/text_file.h"

#define MOST_BYTES ((size_t)16 << 20)

/* A study of format version 1 has no key `use`. It used identifiers, and took declared categories
 * for numbers. */
static ksv_node with_stored_defaults(ksv_scope *scope, const char *path, const ksv_node *root,
                                     const ksv_node *overrides) {
    ksv_node all = overrides ? *overrides : (ksv_node){.kind = KSV_MAPPING};
    const ksv_node *problem = ksv_node_find(root, "problem"),
                   *name = problem ? ksv_node_find(problem, "name") : NULL;
    if (name && name->text && ksv_equal(name->text, "table") && !ksv_node_find(problem, "use") &&
        !ksv_node_find(&all, "problem") && !ksv_node_find(&all, "problem.use"))
        ksv_node_put(scope, &all, "problem.use",
                     (ksv_node){.kind = KSV_SCALAR, .place = path, .text = "*"});
    return all;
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
    ksv_buffer text = {
        .scope = scope, .data = (char *)stored.study, .length = strlen(stored.study)};
    const char *checksums = stored.provenance.fields[KSV_DATA_CHECKSUMS];
    ksv_node root = ksv_yaml_parse(scope, path, text.data, text.length);
    require_plugins(scope, path, &root, checksums);
    ksv_node all = with_stored_defaults(scope, path, &root, overrides);
    /* A stored file never loads code. */
    ksv_node_put(scope, &all, "plugins", (ksv_node){.kind = KSV_SEQUENCE, .place = path});
    ksv_study *study = ksv_study_parse(scope, path, text,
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
        return ksv_study_parse(scope, "the study", ksv_read_all(scope, "/dev/stdin", MOST_BYTES),
                               (const char *[]){ksv_absolute(scope, "."), NULL}, overrides, pages);
    if (!ksv_exists(path))
        ksv_fail_system(scope, KSV_BAD_INPUT, "open", path);
    const char *folder = ksv_absolute(scope, ksv_folder_of(scope, path));
    if (ksv_is_hdf5(path))
        return load_stored(scope, path, folder, overrides, pages);
    return ksv_study_parse(scope, path, ksv_read_all(scope, path, MOST_BYTES),
                           (const char *[]){folder, NULL}, overrides, pages);
}
