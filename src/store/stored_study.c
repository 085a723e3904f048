#include "store/stored_study.h"

#include "store/results.h"
#include "system/text_file.h"

#define MOST_BYTES ((size_t)16 << 20)

/* A study that was stored before identifiers were left out has no key `use`, and used them all. */
static ksv_node with_stored_defaults(ksv_scope *scope, const char *path, const char *study,
                                     const ksv_node *overrides) {
    ksv_node all = overrides ? *overrides : (ksv_node){.kind = KSV_MAPPING};
    ksv_node root = ksv_yaml_parse(scope, path, study, strlen(study));
    const ksv_node *problem = ksv_node_find(&root, "problem");
    if (problem && ksv_node_find(problem, "file") && !ksv_node_find(problem, "use") &&
        !ksv_node_find(&all, "problem") && !ksv_node_find(&all, "problem.use"))
        ksv_node_put(scope, &all, "problem.use",
                     (ksv_node){.kind = KSV_SCALAR, .place = path, .text = "*"});
    return all;
}

static ksv_study *load_stored(ksv_scope *scope, const char *path, const char *folder,
                              const ksv_node *overrides) {
    ksv_results *results = ksv_results_open(scope, path, false);
    ksv_catalog stored = *ksv_results_catalog(results);
    ksv_results_close(results);
    ksv_buffer text = {
        .scope = scope, .data = (char *)stored.study, .length = strlen(stored.study)};
    ksv_node all = with_stored_defaults(scope, path, stored.study, overrides);
    ksv_study *study =
        ksv_study_parse(scope, path, text, (const char *[]){stored.folder, folder, NULL}, &all);
    const char *checksums = stored.provenance.fields[KSV_DATA_CHECKSUMS];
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

ksv_study *ksv_study_load(ksv_scope *scope, const char *path, const ksv_node *overrides) {
    if (ksv_equal(path, "-"))
        return ksv_study_parse(scope, "the study", ksv_read_all(scope, "/dev/stdin", MOST_BYTES),
                               (const char *[]){ksv_absolute(scope, "."), NULL}, overrides);
    if (!ksv_exists(path))
        ksv_fail_system(scope, KSV_BAD_INPUT, "open", path);
    const char *folder = ksv_absolute(scope, ksv_folder_of(scope, path));
    if (ksv_is_hdf5(path))
        return load_stored(scope, path, folder, overrides);
    return ksv_study_parse(scope, path, ksv_read_all(scope, path, MOST_BYTES),
                           (const char *[]){folder, NULL}, overrides);
}
