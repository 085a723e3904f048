#include "io/hdf5.h"

#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5_hl.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_VALUES = 65536, MOST_COMPACT_BYTES = 60000 };
#define CREATION_ORDER (H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED)

void ksv_h5_start(void) {
    H5dont_atexit(); /* its handler crashes after a failed write */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

bool ksv_is_hdf5(const char *path) {
    char magic[8] = {0};
    struct stat about; /* a pipe must not be opened twice */
    int descriptor =
        stat(path, &about) == 0 && S_ISREG(about.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool matches = descriptor >= 0 && pread(descriptor, magic, 8, 0) == 8 &&
                   memcmp(magic, "\211HDF\r\n\032\n", 8) == 0;
    if (descriptor >= 0)
        close(descriptor);
    return matches;
}

static herr_t note_first_cause(unsigned depth, const H5E_error2_t *error, void *out) {
    if (depth == 0)
        (void)snprintf(out, 200, "%s", error->desc ? error->desc : "");
    return 0;
}

int64_t ksv_h5_check(const ksv_h5 *file, int64_t result) {
    if (result >= 0 && !*file->lost_write)
        return result;
    int reason = *file->lost_write ? *file->lost_write : errno;
    char cause[200] = "unknown HDF5 error";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_first_cause, cause);
    cause[strcspn(cause, ":\n")] = '\0';
    if (!file->is_writing)
        ksv_fail(file->scope, KSV_BAD_INPUT, "%s is damaged or cannot be read (%s)", file->path,
                 cause);
    bool is_system = reason == ENOSPC || reason == EFBIG || reason == EDQUOT || reason == EIO;
    ksv_fail(file->scope, KSV_FAILED, "cannot write %s: %s", file->path,
             is_system ? strerror(reason) : cause);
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
    if (self->id > 0 && H5Iis_valid(self->id) > 0 && H5Idec_ref(self->id) < 0 && self->lost_write)
        *self->lost_write = errno ? errno : EIO;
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

static hid_t creation_list(const ksv_h5 *file, hid_t kind) {
    hid_t list = ksv_h5_own(file, H5Pcreate(kind));
    ksv_h5_check(file, H5Pset_obj_track_times(list, false));
    ksv_h5_check(file, H5Pset_attr_creation_order(list, CREATION_ORDER));
    if (kind != H5P_DATASET_CREATE)
        ksv_h5_check(file, H5Pset_link_creation_order(list, CREATION_ORDER));
    return list;
}

ksv_h5 ksv_h5_open(ksv_scope *scope, const char *path, ksv_h5_mode mode) {
    int *lost_write = ksv_alloc(scope, 1, sizeof *lost_write); /* outlives the identifiers */
    ksv_h5 file = {.scope = ksv_scope_child(scope),
                   .keep = scope,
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
    errno = 0;
    file.id = ksv_h5_own(
        &file, mode == KSV_H5_CREATE
                   ? H5Fcreate(path, H5F_ACC_TRUNC, creation_list(&file, H5P_FILE_CREATE), access)
                   : H5Fopen(path, file.is_writing ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access));
    return file;
}

void ksv_h5_close(ksv_h5 *file) {
    if (file->is_writing)
        ksv_h5_check(file, H5Fflush(file->id, H5F_SCOPE_GLOBAL));
    ksv_h5_check(file, H5Iinc_ref(file->id)); /* so that the file is the last to close */
    ksv_scope_free(file->scope);
    file->scope = file->keep;
    ksv_h5_check(file, H5Fclose(file->id));
}

void ksv_h5_set_format(const ksv_h5 *file, const char *format, int64_t version) {
    ksv_h5_set_text(file, file->id, "format", format);
    ksv_h5_set_numbers(file, file->id, "format_version", H5T_NATIVE_INT64, &version, 1);
}

const char *ksv_h5_format_fault(const ksv_h5 *file, const char *format, int64_t version) {
    if (!ksv_h5_has_attribute(file, "format") || !ksv_equal(ksv_h5_text(file, "format"), format))
        return ksv_format(file->keep, "%s is not a %s file", file->path, format);
    double found = ksv_h5_number(file, "format_version");
    if (found <= (double)version)
        return NULL;
    return ksv_format(
        file->keep,
        "%s has format version %g, which is newer than this kernsieve's %d; upgrade kernsieve",
        file->path, found, (int)version);
}

void ksv_h5_require_format(const ksv_h5 *file, const char *format, int64_t version) {
    const char *fault = ksv_h5_format_fault(file, format, version);
    if (fault)
        ksv_fail(file->scope, KSV_BAD_INPUT, "%s", fault);
}

bool ksv_h5_has_attribute(const ksv_h5 *group, const char *name) {
    return ksv_h5_check(group, H5Aexists(group->id, name)) > 0;
}

bool ksv_h5_has(const ksv_h5 *group, const char *name) {
    return ksv_h5_check(group, H5Lexists(group->id, name, H5P_DEFAULT)) > 0;
}

ksv_h5 ksv_h5_group(const ksv_h5 *parent, const char *name) {
    ksv_h5 group = *parent;
    group.id =
        ksv_h5_own(parent, parent->is_writing && !ksv_h5_has(parent, name)
                               ? H5Gcreate2(parent->id, name, H5P_DEFAULT,
                                            creation_list(parent, H5P_GROUP_CREATE), H5P_DEFAULT)
                               : H5Gopen2(parent->id, name, H5P_DEFAULT));
    return group;
}

size_t ksv_h5_shape(const ksv_h5 *file, hid_t dataset, hsize_t shape[3]) {
    ksv_h5 brief = ksv_h5_brief(file);
    hsize_t all[H5S_MAX_RANK] = {0};
    size_t rank = (size_t)ksv_h5_check(
        file, H5Sget_simple_extent_dims(ksv_h5_own(&brief, H5Dget_space(dataset)), all, NULL));
    memcpy(shape, all, 3 * sizeof *all);
    ksv_scope_free(brief.scope);
    return rank;
}

static hid_t create(const ksv_h5 *group, const ksv_h5_array *array, int rank, const hsize_t *shape,
                    const void *values) {
    ksv_h5 brief = ksv_h5_brief(group);
    hid_t list = creation_list(&brief, H5P_DATASET_CREATE);
    hsize_t chunk[3], room = ksv_max(1, CHUNK_VALUES * sizeof(double) / H5Tget_size(array->type));
    for (int i = rank; i-- > 0; room = ksv_max(1, room / ksv_max(1, chunk[i])))
        chunk[i] = array->chunk[i] ? array->chunk[i]
                                   : ksv_ceil_div(shape[i], ksv_ceil_div(shape[i], room));
    if (rank > 0) {
        ksv_h5_check(group, H5Pset_chunk(list, rank, chunk));
        ksv_h5_check(group, H5Pset_fletcher32(list));
    } else if (H5Tget_size(array->type) < MOST_COMPACT_BYTES) {
        ksv_h5_check(group, H5Pset_layout(list, H5D_COMPACT)); /* under its header's checksum */
    }
    const double fill = NAN;
    if (array->has_fill)
        ksv_h5_check(group, H5Pset_fill_value(list, H5T_NATIVE_DOUBLE, &fill));
    hid_t space = ksv_h5_own(&brief, H5Screate_simple(rank, shape, NULL));
    hid_t dataset = ksv_h5_own(group, H5Dcreate2(group->id, array->name, array->type, space,
                                                 H5P_DEFAULT, list, H5P_DEFAULT));
    if (values)
        ksv_h5_check(group, H5Dwrite(dataset, array->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    if (array->has_fill)
        ksv_h5_set_numbers(group, dataset, "_FillValue", H5T_NATIVE_DOUBLE, &fill, 1);
    if (array->meaning)
        ksv_h5_set_text(group, dataset, "long_name", array->meaning);
    ksv_scope_free(brief.scope);
    return dataset;
}

hid_t ksv_h5_axis(const ksv_h5 *group, const char *name, const int64_t *coordinates, size_t count) {
    int64_t *numbers = coordinates ? NULL : ksv_alloc(group->scope, count, sizeof *numbers);
    for (size_t i = 0; numbers && i < count; i++)
        numbers[i] = (int64_t)i;
    hid_t axis = create(group, &(ksv_h5_array){name, .type = H5T_NATIVE_INT64}, 1,
                        &(hsize_t){count}, numbers ? numbers : coordinates);
    ksv_h5_check(group, H5DSset_scale(axis, name));
    ksv_release(numbers);
    return axis;
}

hid_t ksv_h5_write(const ksv_h5 *group, const ksv_h5_array *array, const void *values) {
    hsize_t shape[3] = {array->length}, extent[3];
    unsigned rank = 0;
    for (; rank < 3 && array->axes[rank]; rank++) {
        ksv_h5_shape(group, array->axes[rank], extent);
        shape[rank] = extent[0];
    }
    hid_t dataset = create(group, array, array->length ? 1 : (int)rank, shape, values);
    for (unsigned i = 0; i < rank; i++)
        ksv_h5_check(group, H5DSattach_scale(dataset, array->axes[i], i));
    return dataset;
}

static hid_t text_type(const ksv_h5 *file, size_t length, H5T_cset_t characters) {
    hid_t type = ksv_h5_own(file, H5Tcopy(H5T_C_S1));
    ksv_h5_check(file, H5Tset_size(type, ksv_max(1, length)));
    ksv_h5_check(file, H5Tset_strpad(type, H5T_STR_NULLPAD));
    ksv_h5_check(file, H5Tset_cset(type, characters));
    return type;
}

static const char *as_ascii(ksv_scope *scope, const char *text) {
    ksv_buffer out = ksv_buffer_new(scope);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < 128)
            ksv_buffer_add(&out, c, 1);
        else
            ksv_buffer_print(&out, "\\x%02X", *c);
    }
    return out.data;
}

void ksv_h5_write_texts(const ksv_h5 *group, const char *name, hid_t axis,
                        const char *const *texts) {
    ksv_h5 brief = ksv_h5_brief(group);
    hsize_t shape[3] = {1};
    if (axis)
        ksv_h5_shape(group, axis, shape);
    const char **escaped = ksv_alloc(brief.scope, shape[0], sizeof *escaped);
    size_t length = 1;
    for (size_t i = 0; i < shape[0]; i++)
        length = ksv_max(length, strlen(escaped[i] = as_ascii(brief.scope, texts[i])));
    char *packed = ksv_alloc(brief.scope, shape[0], length);
    for (size_t i = 0; i < shape[0]; i++)
        memcpy(packed + i * length, escaped[i], strlen(escaped[i]));
    ksv_h5_write(
        &brief,
        &(ksv_h5_array){name, .type = text_type(&brief, length, H5T_CSET_ASCII), .axes = {axis}},
        packed);
    ksv_scope_free(brief.scope);
}

static void *read_values(const ksv_h5 *brief, const char *name, hid_t dataset, hid_t type,
                         size_t *count) {
    size_t found = (size_t)ksv_h5_check(
        brief, H5Sget_simple_extent_npoints(ksv_h5_own(brief, H5Dget_space(dataset))));
    if (found == 0 || (*count && found != *count))
        ksv_h5_damaged(brief, name);
    void *values = ksv_alloc(brief->keep, *count = found, H5Tget_size(type));
    ksv_h5_check(brief, H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    return values;
}

void *ksv_h5_read(const ksv_h5 *group, const char *name, hid_t type, size_t *count) {
    ksv_h5 brief = ksv_h5_brief(group);
    void *values = read_values(
        &brief, name, ksv_h5_own(&brief, H5Dopen2(group->id, name, H5P_DEFAULT)), type, count);
    ksv_scope_free(brief.scope);
    return values;
}

/* The stored type, with room for a NUL. */
static hid_t terminated_type(const ksv_h5 *file, hid_t stored) {
    return text_type(file, H5Tget_size(ksv_h5_own(file, stored)) + 1, H5Tget_cset(stored));
}

const char **ksv_h5_read_texts(const ksv_h5 *group, const char *name, size_t *count) {
    ksv_h5 brief = ksv_h5_brief(group);
    hid_t dataset = ksv_h5_own(&brief, H5Dopen2(group->id, name, H5P_DEFAULT));
    hid_t type = terminated_type(&brief, H5Dget_type(dataset));
    const char *packed = read_values(&brief, name, dataset, type, count);
    const char **texts = ksv_alloc(group->keep, *count + 1, sizeof *texts);
    for (size_t i = 0, length = H5Tget_size(type); i < *count; i++)
        texts[i] = packed + i * length;
    ksv_scope_free(brief.scope);
    return texts;
}

void ksv_h5_set_numbers(const ksv_h5 *file, hid_t object, const char *name, hid_t type,
                        const void *values, size_t count) {
    ksv_h5 brief = ksv_h5_brief(file);
    if (ksv_h5_check(file, H5Aexists(object, name)))
        ksv_h5_check(file, H5Adelete(object, name));
    hid_t space = ksv_h5_own(&brief, H5Screate_simple(count > 1, &(hsize_t){count}, NULL));
    hid_t attribute =
        ksv_h5_own(&brief, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    ksv_h5_check(file, H5Awrite(attribute, type, values));
    ksv_scope_free(brief.scope);
}

void ksv_h5_set_text(const ksv_h5 *file, hid_t object, const char *name, const char *text) {
    ksv_h5 brief = ksv_h5_brief(file);
    ksv_h5_set_numbers(file, object, name, text_type(&brief, strlen(text), H5T_CSET_UTF8), text, 1);
    ksv_scope_free(brief.scope);
}

static hid_t open_single_attribute(const ksv_h5 *brief, const char *name) {
    hid_t attribute = ksv_h5_own(brief, H5Aopen(brief->id, name, H5P_DEFAULT));
    if (H5Sget_simple_extent_npoints(ksv_h5_own(brief, H5Aget_space(attribute))) != 1)
        ksv_h5_damaged(brief, name);
    return attribute;
}

const char *ksv_h5_text(const ksv_h5 *group, const char *name) {
    ksv_h5 brief = ksv_h5_brief(group);
    hid_t attribute = open_single_attribute(&brief, name),
          type = terminated_type(&brief, H5Aget_type(attribute));
    char *text = ksv_alloc(group->keep, H5Tget_size(type), 1);
    ksv_h5_check(group, H5Aread(attribute, type, text));
    ksv_scope_free(brief.scope);
    return text;
}

double ksv_h5_number(const ksv_h5 *group, const char *name) {
    ksv_h5 brief = ksv_h5_brief(group);
    double number;
    ksv_h5_check(group, H5Aread(open_single_attribute(&brief, name), H5T_NATIVE_DOUBLE, &number));
    ksv_scope_free(brief.scope);
    return number;
}
