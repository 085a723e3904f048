/* What a file holds beside its table. */
#include "tables/hdf5_layouts.h"

enum { MOST_NAMED = 10 };

static bool is_a_column(const ksv_hdf5_layout *layout, const ksv_hdf5_entry *entry) {
    for (size_t i = 0; i < layout->count; i++)
        if (layout->parts[i].entry == entry)
            return true;
    return false;
}

/* Not a group, a scalar, or what a writer keeps for itself. */
static bool is_users_array(const ksv_hdf5_entry *entry) {
    const char *name = ksv_hdf5_text(&entry->object, "NAME");
    if (!entry->parent || entry->parent->is_auxiliary || entry->parent->kind == KSV_HDF5_FRAME ||
        (name && strstr(name, "not a netCDF variable")))
        return false;
    return entry->rank > 0 || (entry->is_matlab && entry->is_auxiliary);
}

/* MATLAB's objects and sparse matrices do not show their shapes. */
static bool may_have_rows(const ksv_hdf5_entry *entry, size_t rows) {
    if (entry->rank == 0 || ksv_h5_has_attribute(&entry->object, "MATLAB_object_decode"))
        return true;
    hsize_t shape[H5S_MAX_RANK];
    hid_t space = ksv_h5_own(&entry->object, H5Dget_space(entry->object.id));
    ksv_h5_check(&entry->object, H5Sget_simple_extent_dims(space, shape, NULL));
    bool is_text = ksv_hdf5_text_is(&entry->object, "MATLAB_class", "char"); /* letters, by rows */
    for (int axis = is_text; axis < entry->rank; axis++)
        if (shape[axis] == rows && rows > 1)
            return true;
    return false;
}

static _Noreturn void refuse(const ksv_h5 *file, const char *path, const char *kind) {
    ksv_fail(file->scope, KSV_BAD_INPUT,
             "%s: '%.80s' may belong to the table, but it is %s; store it as a plain vector or, "
             "to go on without it, name the table's array or group (such as /) with the setting "
             "dataset",
             file->path, path, kind);
}

void ksv_hdf5_name_skipped(ksv_hdf5_layout *layout, ksv_hdf5_entries contents,
                           const ksv_hdf5_entry *group, bool may_lack_target) {
    ksv_scope *scope = group->object.owner;
    ksv_names skipped = ksv_names_new(scope);
    for (const char *const *link = ksv_hdf5_external_links(group); *link; link++) {
        if (may_lack_target)
            refuse(&group->object, *link, "a link to another file");
        ksv_names_add(&skipped, *link);
    }
    for (size_t i = 0; i < contents.count; i++) {
        const ksv_hdf5_entry *entry = contents.items[i];
        if (!ksv_hdf5_is_within(group, entry->path) || is_a_column(layout, entry) ||
            !is_users_array(entry))
            continue;
        bool is_unreadable = entry->is_matlab ? entry->is_auxiliary : entry->kind == KSV_HDF5_OTHER;
        if (may_lack_target && is_unreadable && may_have_rows(entry, layout->head.rows))
            refuse(&entry->object, entry->path,
                   entry->is_matlab  ? "not one of MATLAB's numeric arrays"
                   : entry->rank > 2 ? "an array of more than two axes"
                                     : "stored in other files, or neither numbers nor text");
        ksv_names_add(&skipped, entry->path);
    }
    ksv_names named = ksv_names_new(scope);
    for (size_t i = 0; i < ksv_min(skipped.count, MOST_NAMED); i++)
        ksv_names_add(&named, ksv_format(scope, "'%.40s'", skipped.items[i]));
    if (skipped.count > 0)
        layout->head.form = ksv_format(scope, "%s, leaving out %s", layout->head.form,
                                       ksv_join_first(named, skipped.count));
}
