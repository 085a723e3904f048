#include "plugins/plugins.h"

#include "plugins/native.h"
#include "plugins/python.h"

const ksv_plugin_file *ksv_plugin_files;

typedef struct {
    const ksv_plugin_file *files;
    const ksv_learner_type *const *learners;
    const ksv_problem_type *const *problems;
    const ksv_metric_type *const *metrics;
    size_t kernels;
} lists;

static void restore_lists(void *context) {
    const lists *before = context;
    ksv_plugin_files = before->files;
    ksv_learner_types = before->learners;
    ksv_problem_types = before->problems;
    ksv_plugin_metrics = before->metrics;
    for (size_t i = before->kernels; ksv_kernel_types[i]; i++) {
        ksv_kernel_types[i] = NULL;
        ksv_kernel_names[i] = NULL;
    }
}

static const ksv_plugin_file *find_file(const char *checksum, const char *path) {
    const ksv_plugin_file *file = ksv_plugin_files;
    while (file && !ksv_equal(file->checksum, checksum) && !ksv_equal(file->path, path))
        file = file->next;
    return file;
}

const ksv_plugin_file *ksv_plugin_load(ksv_scope *parent, const char *path) {
    ksv_scope *scope = ksv_scope_child(parent);
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
               *suffix = strrchr(name, '.') ? strrchr(name, '.') : "";
    if (!ksv_is_listed((const char *[]){".c", ".py", ".so", NULL}, suffix))
        ksv_fail(scope, KSV_BAD_INPUT, "the plug-in %s must end in .c, .py or .so", path);
    ksv_plugin_file *file = ksv_alloc(scope, 1, sizeof *file);
    *file = (ksv_plugin_file){.checksum = ksv_checksum(scope, path),
                              .name = ksv_copy(scope, name),
                              .next = ksv_plugin_files};
    file->path = ksv_path(scope, ksv_absolute(scope, ksv_folder_of(scope, path)), name);
    if (find_file("", file->path))
        return find_file("", file->path);

    lists *before = ksv_resource(scope, sizeof *before, restore_lists);
    *before = (lists){.files = ksv_plugin_files,
                      .learners = ksv_learner_types,
                      .problems = ksv_problem_types,
                      .metrics = ksv_plugin_metrics,
                      .kernels = ksv_name_count(ksv_kernel_names)};
    ksv_plugin_contents contents =
        (ksv_equal(suffix, ".py") ? ksv_python_open : ksv_native_open)(scope, file);
    const ksv_plugin_file *copy = find_file(file->checksum, "");
    if (copy) {
        ksv_scope_free(scope);
        return copy;
    }
    ksv_plugin_register(scope, file, contents);
    return ksv_plugin_files = file;
}

void ksv_require_plugin(ksv_scope *scope, const char *stored, const char *name,
                        const char *checksum) {
    const ksv_plugin_file *namesake = ksv_plugin_files;
    while (namesake && !ksv_equal(namesake->name, name))
        namesake = namesake->next;
    if (!find_file(checksum, ""))
        ksv_refuse_without_plugin(scope, stored, name, checksum, namesake ? namesake->path : NULL);
}
