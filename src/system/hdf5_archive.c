#include "system/hdf5_archive.h"

static hid_t number_type(ksv_entry_type type) {
    return (hid_t[]){[KSV_DOUBLES] = H5T_NATIVE_DOUBLE,
                     [KSV_INT32S] = H5T_NATIVE_INT32,
                     [KSV_INT64S] = H5T_NATIVE_INT64,
                     [KSV_UINT64S] = H5T_NATIVE_UINT64}[type];
}

static ksv_h5 group_of(const ksv_archive *archive) {
    const ksv_h5 *file = archive->context;
    return archive->group ? ksv_h5_group(file, archive->group) : *file;
}

static void put_dataset(const ksv_h5 *group, const ksv_entry *entry) {
    ksv_h5_array array = {.name = entry->name,
                          .meaning = entry->meaning,
                          .length = entry->axes[0] ? 0 : entry->count};
    for (size_t i = 0; i < KSV_COUNT_OF(entry->axes) && entry->axes[i]; i++)
        array.axes[i] = ksv_h5_own(group, H5Dopen2(group->id, entry->axes[i], H5P_DEFAULT));
    if (entry->type != KSV_TEXTS) {
        array.type = number_type(entry->type);
        ksv_h5_write(group, &array, entry->values);
        return;
    }
    const char **texts = ksv_alloc(group->scope, entry->count, sizeof *texts);
    for (size_t i = 0; i < entry->count; i++)
        texts[i] = ksv_percent_escaped(group->scope, ((const char *const *)entry->values)[i], "");
    ksv_h5_write_texts(group, entry->name, array.axes[0], texts);
}

static void put(const ksv_archive *archive, const ksv_entry *entry) {
    ksv_h5 group = group_of(archive);
    if (entry->type == KSV_AXIS)
        ksv_h5_axis(&group, entry->name, NULL, entry->count);
    else if (!entry->is_attribute)
        put_dataset(&group, entry);
    else if (entry->type == KSV_TEXTS)
        ksv_h5_set_text(&group, group.id, entry->name, *(const char *const *)entry->values);
    else
        ksv_h5_set_numbers(&group, group.id, entry->name, number_type(entry->type), entry->values,
                           1);
}

static const void *get_attribute(const ksv_h5 *group, const ksv_entry *entry) {
    union {
        const char *text;
        int64_t number;
    } *value = ksv_alloc(group->owner, 1, sizeof *value);
    if (entry->type == KSV_TEXTS)
        value->text = ksv_h5_text(group, entry->name);
    else
        ksv_h5_attribute(group, entry->name, number_type(entry->type), value);
    return value;
}

static bool get(const ksv_archive *archive, ksv_entry *entry) {
    if (archive->group && !ksv_h5_has(archive->context, archive->group))
        return false;
    ksv_h5 group = group_of(archive);
    if (!(entry->is_attribute ? ksv_h5_has_attribute : ksv_h5_has)(&group, entry->name))
        return false;
    if (entry->is_attribute) {
        entry->count = 1;
        entry->values = get_attribute(&group, entry);
    } else if (entry->type == KSV_TEXTS) {
        const char **texts = ksv_h5_read_texts(&group, entry->name, &entry->count);
        for (size_t i = 0; i < entry->count; i++)
            texts[i] = ksv_percent_unescaped(group.owner, texts[i]);
        entry->values = texts;
    } else {
        entry->values = ksv_h5_read(&group, entry->name, number_type(entry->type), &entry->count);
    }
    return true;
}

ksv_archive ksv_h5_archive(ksv_h5 *file, ksv_scope *owner) {
    return (ksv_archive){.scope = file->owner,
                         .owner = owner,
                         .source = file->path,
                         .put = file->is_writing ? put : NULL,
                         .get = file->is_writing ? NULL : get,
                         .context = file};
}
