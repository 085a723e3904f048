#include "system/hdf5.h"

#include "system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { IMAGE_STEP = 1024, LEAST_USER_BLOCK = 512 };
#define CREATION_ORDER (H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED)

void ksv_h5_start(void) {
    H5dont_atexit(); /* its handler crashes after a failed write */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

typedef struct {
    H5E_auto2_t print;
    void *context;
} error_printer;

static void restore_printer(void *context) {
    const error_printer *printer = context;
    H5Eset_auto2(H5E_DEFAULT, printer->print, printer->context);
}

void ksv_h5_hush(ksv_scope *scope) {
    error_printer *printer = ksv_resource(scope, sizeof *printer, restore_printer);
    H5Eget_auto2(H5E_DEFAULT, &printer->print, &printer->context);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

bool ksv_is_hdf5(const char *path) {
    char magic[8] = {0};
    struct stat about; /* a pipe must not be opened twice */
    int descriptor =
        stat(path, &about) == 0 && S_ISREG(about.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool matches = false;
    /* A user block, such as MATLAB's, may come first. Its size is a power of two. */
    for (off_t at = 0; descriptor >= 0 && !matches && pread(descriptor, magic, 8, at) == 8;
         at = at ? 2 * at : LEAST_USER_BLOCK)
        matches = memcmp(magic, "\211HDF\r\n\032\n", 8) == 0;
    if (descriptor >= 0)
        close(descriptor);
    return matches;
}

typedef struct {
    char text[200];
    int number; /* errno, which HDF5 2 overwrites as it writes its message */
} failure;

static herr_t note_first_cause(unsigned depth, const H5E_error2_t *error, void *out) {
    failure *cause = out;
    if (depth > 0 || !error->desc)
        return 0;
    const char *number = strstr(error->desc, "errno = ");
    cause->number = number ? (int)strtol(number + strlen("errno = "), NULL, 10) : cause->number;
    (void)snprintf(cause->text, sizeof cause->text, "%.*s", (int)strcspn(error->desc, ":\n"),
                   error->desc);
    return 0;
}

static failure last_failure(void) {
    failure cause = {"unknown HDF5 error", errno};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_first_cause, &cause);
    return cause;
}

int64_t ksv_h5_check(const ksv_h5 *file, int64_t result) {
    if (result >= 0 && !*file->lost_write)
        return result;
    failure cause = last_failure();
    int reason = *file->lost_write ? *file->lost_write : cause.number;
    if (!file->is_writing)
        ksv_fail(file->scope, KSV_BAD_INPUT, "%s is damaged or cannot be read (%s)", file->path,
                 cause.text);
    bool is_system = reason == ENOSPC || reason == EFBIG || reason == EDQUOT || reason == EIO;
    ksv_fail(file->scope, KSV_FAILED, "cannot write %s: %s", file->path,
             is_system ? strerror(reason) : cause.text);
}

void ksv_h5_damaged(const ksv_h5 *file, const char *name) {
    ksv_fail(file->scope, KSV_BAD_INPUT, "%s is damaged: '%s' does not fit the rest of it",
             file->path, name);
}

typedef struct {
    hid_t id;
    int *lost_write; /* NULL in a file that is only read */
} identifier;

/* Closing a dataset writes its cached chunks, and a clean-up cannot fail, so the next check does.
 */
static void close_identifier(void *context) {
    const identifier *self = context;
    if (self->id > 0 && H5Iis_valid(self->id) > 0 && H5Idec_ref(self->id) < 0 && self->lost_write) {
        int number = last_failure().number;
        *self->lost_write = number ? number : EIO;
    }
}

hid_t ksv_h5_own(const ksv_h5 *file, hid_t id) {
    identifier *owned = ksv_resource(file->scope, sizeof *owned, close_identifier);
    *owned = (identifier){id, file->is_writing ? file->lost_write : NULL};
    return ksv_h5_check(file, id);
}

ksv_h5 ksv_h5_brief(const ksv_h5 *file) {
    ksv_h5 brief = *file;
    brief.scope = ksv_scope_child(file->scope);
    return brief;
}

hid_t ksv_h5_creation_list(const ksv_h5 *file, hid_t kind) {
    hid_t list = ksv_h5_own(file, H5Pcreate(kind));
    ksv_h5_check(file, H5Pset_obj_track_times(list, false));
    ksv_h5_check(file, H5Pset_attr_creation_order(list, CREATION_ORDER));
    if (kind != H5P_DATASET_CREATE)
        ksv_h5_check(file, H5Pset_link_creation_order(list, CREATION_ORDER));
    return list;
}

/* H5Fget_file_image gives an image that cannot be opened, so these keep the driver's own. */
static void *resize_image(void *bytes, size_t length, H5FD_file_image_op_t reason, void *context) {
    (void)reason;
    void *resized = realloc(bytes, length);
    if (resized)
        *(ksv_h5_image *)context = (ksv_h5_image){resized, length};
    return resized;
}

static herr_t keep_image(void *bytes, H5FD_file_image_op_t reason, void *context) {
    (void)bytes, (void)reason, (void)context;
    return 0;
}

static void *share_context(void *context) {
    return context;
}

static herr_t keep_context(void *context) {
    (void)context;
    return 0;
}

static void free_image(void *image) {
    free(((ksv_h5_image *)image)->bytes);
}

static void write_to_image(const ksv_h5 *file, hid_t access, ksv_h5_image *image) {
    H5FD_file_image_callbacks_t callbacks = {.image_realloc = resize_image,
                                             .image_free = keep_image,
                                             .udata_copy = share_context,
                                             .udata_free = keep_context,
                                             .udata = image};
    ksv_h5_check(file, H5Pset_fapl_core(access, IMAGE_STEP, false));
    ksv_h5_check(file, H5Pset_file_image_callbacks(access, &callbacks));
}

static ksv_h5 open_file(ksv_scope *scope, const char *path, ksv_h5_mode mode, ksv_h5_image *image) {
    int *lost_write = ksv_alloc(scope, 1, sizeof *lost_write); /* outlives the identifiers */
    ksv_h5 file = {.scope = ksv_scope_child(scope),
                   .owner = scope,
                   .path = path,
                   .is_writing = mode != KSV_H5_READ,
                   .lost_write = lost_write};
    if (mode == KSV_H5_READ && access(path, R_OK) != 0)
        ksv_fail_system(scope, KSV_BAD_INPUT, "open", path);
    if (mode == KSV_H5_READ && !ksv_is_hdf5(path))
        ksv_fail(scope, KSV_BAD_INPUT, "%s is not an HDF5 file", path);
    hid_t access = ksv_h5_own(&file, H5Pcreate(H5P_FILE_ACCESS));
    ksv_h5_check(
        &file, H5Pset_file_locking(access, false, true)); /* some cluster file systems have none */
    if (file.is_writing)
        ksv_h5_check(&file, H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
    if (image)
        write_to_image(&file, access, image);
    errno = 0;
    file.id = ksv_h5_own(
        &file,
        mode == KSV_H5_CREATE
            ? H5Fcreate(path, H5F_ACC_TRUNC, ksv_h5_creation_list(&file, H5P_FILE_CREATE), access)
            : H5Fopen(path, file.is_writing ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access));
    return file;
}

ksv_h5 ksv_h5_open(ksv_scope *scope, const char *path, ksv_h5_mode mode) {
    return open_file(scope, path, mode, NULL);
}

ksv_h5 ksv_h5_create_image(ksv_scope *scope, const char *path, ksv_h5_image **image) {
    *image = ksv_resource(scope, sizeof **image, free_image);
    return open_file(scope, path, KSV_H5_CREATE, *image);
}

void ksv_h5_close(ksv_h5 *file) {
    if (file->is_writing)
        ksv_h5_check(file, H5Fflush(file->id, H5F_SCOPE_GLOBAL));
    ksv_h5_check(file, H5Iinc_ref(file->id)); /* so that the file is the last to close */
    ksv_scope_free(file->scope);
    file->scope = file->owner;
    ksv_h5_check(file, H5Fclose(file->id));
}

bool ksv_h5_has_attribute(const ksv_h5 *group, const char *name) {
    return ksv_h5_check(group, H5Aexists(group->id, name)) > 0;
}

bool ksv_h5_has(const ksv_h5 *group, const char *name) {
    return ksv_h5_check(group, H5Lexists(group->id, name, H5P_DEFAULT)) > 0;
}

ksv_h5 ksv_h5_group(const ksv_h5 *parent, const char *name) {
    ksv_h5 group = *parent;
    group.id = ksv_h5_own(parent, parent->is_writing && !ksv_h5_has(parent, name)
                                      ? H5Gcreate2(parent->id, name, H5P_DEFAULT,
                                                   ksv_h5_creation_list(parent, H5P_GROUP_CREATE),
                                                   H5P_DEFAULT)
                                      : H5Gopen2(parent->id, name, H5P_DEFAULT));
    return group;
}
