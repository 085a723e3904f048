/* Datasets and attributes. */
#include "system/hdf5.h"

#include <hdf5_hl.h>
#include <math.h>
#include <stdlib.h>

enum { CHUNK_VALUES = 65536, MOST_COMPACT_BYTES = 60000 };
enum { PACKING_LEVEL = 4 }; /* the least at which zlib shrinks repeats some hundred times */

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
    hid_t list = ksv_h5_creation_list(&brief, H5P_DATASET_CREATE);
    hsize_t chunk[3], room = ksv_max(1, CHUNK_VALUES * sizeof(double) / H5Tget_size(array->type));
    for (int i = rank; i-- > 0; room = ksv_max(1, room / ksv_max(1, chunk[i])))
        chunk[i] = array->chunk[i] ? array->chunk[i]
                                   : ksv_ceil_div(shape[i], ksv_ceil_div(shape[i], room));
    if (rank > 0) {
        ksv_h5_check(group, H5Pset_chunk(list, rank, chunk));
        if (array->is_packed)
            ksv_h5_check(group, H5Pset_deflate(list, PACKING_LEVEL));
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
    hid_t axis = create(group, &(ksv_h5_array){.name = name, .type = H5T_NATIVE_INT64}, 1,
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

/* The byte that an escape at `text` stands for; else 0. */
static unsigned char escaped_byte(const char *text) {
    if (!ksv_starts_with(text, "\\x") || strspn(text + 2, "0123456789ABCDEF") < 2)
        return 0;
    return (unsigned char)strtoul((char[]){text[2], text[3], '\0'}, NULL, 16);
}

void ksv_h5_unescape(char *text) {
    char *out = text;
    for (bool is_within = false; *text; text += is_within ? 4 : 1) {
        unsigned char byte = escaped_byte(text);
        is_within = byte >= 0xC0 ? escaped_byte(text + 4) >> 6 == 2 : is_within && byte >> 6 == 2;
        *out++ = (char)(is_within ? byte : (unsigned char)*text);
    }
    *out = '\0';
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
    ksv_h5_write(&brief,
                 &(ksv_h5_array){.name = name,
                                 .type = text_type(&brief, length, H5T_CSET_ASCII),
                                 .axes = {axis}},
                 packed);
    ksv_scope_free(brief.scope);
}

static void *read_values(const ksv_h5 *brief, const char *name, hid_t dataset, hid_t type,
                         size_t *count) {
    size_t found = (size_t)ksv_h5_check(
        brief, H5Sget_simple_extent_npoints(ksv_h5_own(brief, H5Dget_space(dataset))));
    if (found == 0 || (*count && found != *count))
        ksv_h5_damaged(brief, name);
    void *values = ksv_alloc(brief->owner, *count = found, H5Tget_size(type));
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
    const char **texts = ksv_alloc(group->owner, *count + 1, sizeof *texts);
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
    char *text = ksv_alloc(group->owner, H5Tget_size(type), 1);
    ksv_h5_check(group, H5Aread(attribute, type, text));
    ksv_scope_free(brief.scope);
    return text;
}

void ksv_h5_attribute(const ksv_h5 *group, const char *name, hid_t type, void *value) {
    ksv_h5 brief = ksv_h5_brief(group);
    ksv_h5_check(group, H5Aread(open_single_attribute(&brief, name), type, value));
    ksv_scope_free(brief.scope);
}

void ksv_h5_set_format(const ksv_h5 *file, const char *format, int64_t version) {
    ksv_h5_set_text(file, file->id, "format", format);
    ksv_h5_set_numbers(file, file->id, "format_version", H5T_NATIVE_INT64, &version, 1);
}

const char *ksv_h5_format_fault(const ksv_h5 *file, const char *format, int64_t version) {
    if (!ksv_h5_has_attribute(file, "format") || !ksv_equal(ksv_h5_text(file, "format"), format))
        return ksv_format(file->owner, "%s is not a %s file", file->path, format);
    double found;
    ksv_h5_attribute(file, "format_version", H5T_NATIVE_DOUBLE, &found);
    if (found <= (double)version)
        return NULL;
    return ksv_format(
        file->owner,
        "%s has format version %g, which is newer than this kernsieve's %d; upgrade kernsieve",
        file->path, found, (int)version);
}

void ksv_h5_require_format(const ksv_h5 *file, const char *format, int64_t version) {
    const char *fault = ksv_h5_format_fault(file, format, version);
    if (fault)
        ksv_fail(file->scope, KSV_BAD_INPUT, "%s", fault);
}
