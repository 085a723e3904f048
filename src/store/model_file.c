#include "store/model_file.h"

#include "estimator/call.h"
#include "system/files.h"
#include "system/hdf5_archive.h"

#include <sys/stat.h>
#include <unistd.h>

#define FORMAT "kernsieve model"

static ksv_h5 open_model(ksv_scope *scope, const char *path) {
    ksv_h5 file = ksv_h5_open(scope, path, KSV_H5_READ);
    ksv_h5_require_format(&file, FORMAT, KSV_MODEL_VERSION);
    return file;
}

bool ksv_is_our_file(ksv_scope *scope, const char *path) {
    if (!ksv_is_hdf5(path))
        return false;
    ksv_h5 file = ksv_h5_open(scope, path, KSV_H5_READ);
    bool is_ours = ksv_h5_has_attribute(&file, "format_version") &&
                   ksv_h5_has_attribute(&file, "kernsieve_version");
    ksv_h5_close(&file);
    return is_ours;
}

static void open_and_close(ksv_scope *scope, void *path) {
    ksv_h5 file = open_model(scope, path);
    ksv_h5_close(&file);
}

void ksv_model_check_target(ksv_scope *scope, const char *path) {
    struct stat about;
    ksv_error error;
    bool exists = stat(path, &about) == 0;
    if (exists && !S_ISREG(about.st_mode))
        ksv_fail(scope, KSV_BAD_INPUT, "will not replace %s with a model: it is not a plain file",
                 path);
    if (exists && about.st_size > 0 &&
        ksv_try(scope, open_and_close, (void *)path, &error) != KSV_OK)
        ksv_fail(scope, KSV_BAD_INPUT, "will not replace %s with a model: %s", path, error.message);
    const char *folder = ksv_folder_of(scope, path);
    while (!ksv_exists(folder) && strlen(folder) > 1)
        folder = ksv_folder_of(scope, folder);
    ksv_release(ksv_draft_new(scope, folder));
}

typedef struct {
    ksv_estimator *estimator;
    const char *path;
} saving;

/* HDF5 writes to memory: after a write that fails on a disk, it would crash the caller at exit. */
static void save(ksv_scope *scope, void *context) {
    const saving *self = context;
    const char *folder = ksv_folder_of(scope, self->path);
    ksv_h5_hush(scope);
    ksv_model_check_target(scope, self->path);
    ksv_make_folders(scope, folder);
    ksv_file *draft = ksv_draft_new(scope, folder);
    ksv_h5_image *image;
    ksv_h5 file = ksv_h5_create_image(scope, draft->path, &image);
    ksv_h5_set_format(&file, FORMAT, KSV_MODEL_VERSION);
    ksv_archive archive = ksv_h5_archive(&file, NULL);
    ksv_estimator_save(self->estimator, &archive);
    ksv_h5_close(&file);
    ksv_file_write(draft, image->bytes, image->length);
    ksv_draft_publish(draft, self->path);
}

ksv_status ksv_save(ksv_estimator *estimator, const char *path, ksv_error *error) {
    return ksv_call(estimator, save, &(saving){estimator, path}, error);
}

static void load(ksv_estimator *fresh, ksv_scope *brief, void *path) {
    ksv_h5_hush(brief);
    ksv_h5 file = open_model(brief, path);
    ksv_archive archive = ksv_h5_archive(&file, fresh->scope);
    ksv_estimator_load(fresh, &archive);
    ksv_h5_close(&file);
}

ksv_status ksv_load(ksv_estimator **estimator, const char *path, ksv_error *error) {
    return ksv_create(estimator, load, (void *)path, error);
}
