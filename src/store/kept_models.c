#include "store/kept_models.h"

#include "kernsieve/kernsieve.h"
#include "learners/learner.h"
#include "system/files.h"
#include "system/messages.h"

#include <unistd.h>

void ksv_kept_model_write(const ksv_h5 *file, size_t config, const void *bytes, size_t size) {
    ksv_h5 brief = ksv_h5_brief(file), all = ksv_h5_group(&brief, "models");
    ksv_h5 group = ksv_h5_group(&all, ksv_format(brief.scope, "config_%zu", config));
    ksv_h5_write(&group, &(ksv_h5_array){.name = "bytes", .type = H5T_NATIVE_UINT8, .length = size},
                 bytes);
    ksv_scope_free(brief.scope);
}

void *ksv_kept_model_read(const ksv_h5 *file, ksv_scope *scope, size_t config, size_t *size) {
    ksv_h5 brief = ksv_h5_brief(file);
    brief.owner = scope;
    const char *name = ksv_format(brief.scope, "models/config_%zu", config);
    void *bytes = NULL;
    *size = 0;
    if (ksv_h5_has(file, "models") && ksv_h5_has(file, name))
        bytes =
            ksv_h5_read(&brief, ksv_format(brief.scope, "%s/bytes", name), H5T_NATIVE_UINT8, size);
    ksv_scope_free(brief.scope);
    return bytes;
}

static void publish(ksv_scope *scope, const void *bytes, size_t size, const char *path) {
    ksv_estimator *model;
    ksv_error error;
    ksv_status status = ksv_from_bytes(&model, bytes, size, &error);
    status = status == KSV_OK ? ksv_save(model, path, &error) : status;
    ksv_estimator_free(model);
    if (status != KSV_OK)
        ksv_fail(scope, KSV_FAILED, "%s; the results are whole", error.message);
}

static bool is_known(const char *learner) {
    const ksv_learner_type *const *type = ksv_learner_types;
    while (*type && !ksv_equal((*type)->about.name, learner))
        type++;
    return *type != NULL;
}

/* A study that has changed numbers its configurations anew, so files without a model go. */
void ksv_kept_models_publish(ksv_scope *scope, const char *path, const ksv_catalog *catalog,
                             const char *folder, bool is_new) {
    ksv_h5 file = ksv_h5_open(scope, path, KSV_H5_READ);
    bool goes_on = ksv_h5_has(&file, "models") || ksv_exists(ksv_path(scope, folder, "models"));
    size_t unknown = 0;
    for (size_t config = 0; goes_on; config++) {
        ksv_scope *brief = ksv_scope_child(scope);
        const char *own = ksv_format(brief, "%s/models/config_%zu.h5", folder, config);
        size_t size;
        const void *bytes = ksv_kept_model_read(&file, brief, config, &size);
        bool needs_plugin =
            bytes && config < catalog->configs && !is_known(catalog->learners[config]);
        unknown += needs_plugin;
        if (bytes && !needs_plugin)
            publish(brief, bytes, size, own);
        else if (!bytes || is_new)
            goes_on = unlink(own) == 0 || config < catalog->configs;
        ksv_scope_free(brief);
    }
    ksv_h5_close(&file);
    if (unknown > 0)
        ksv_say("The models of plug-ins are in %s; merge with --plugin to copy them to models/",
                path);
}
