#include "base/archive.h"

ksv_archive ksv_archive_group(const ksv_archive *root, const char *name) {
    ksv_archive group = *root;
    group.group = root->prefix ? ksv_format(root->scope, "%s.%s", root->prefix, name) : name;
    return group;
}

ksv_archive ksv_archive_within(const ksv_archive *outer, const char *name) {
    ksv_archive inner = ksv_archive_group(outer, name);
    inner.prefix = inner.group;
    return inner;
}

void ksv_archive_damaged(const ksv_archive *archive, const char *name) {
    ksv_fail(archive->scope, KSV_BAD_INPUT, "%s is damaged: '%s' does not fit the rest of it",
             archive->source, name);
}

void ksv_put(const ksv_archive *archive, ksv_entry entry) {
    archive->put(archive, &entry);
}

void ksv_put_axis(const ksv_archive *archive, const char *name, size_t count) {
    if (archive->put)
        ksv_put(archive, (ksv_entry){.name = name, .type = KSV_AXIS, .count = count});
}

static ksv_entry text_attribute(const char *name, const char *const *text) {
    return (ksv_entry){
        .name = name, .type = KSV_TEXTS, .is_attribute = true, .count = 1, .values = text};
}

void ksv_put_text(const ksv_archive *archive, const char *name, const char *text) {
    ksv_put(archive, text_attribute(name, &text));
}

ksv_entry ksv_find(const ksv_archive *archive, ksv_entry wanted) {
    ksv_entry found = wanted;
    if (!archive->get(archive, &found))
        return (ksv_entry){.name = wanted.name};
    if (found.count == 0 || (wanted.count && found.count != wanted.count))
        ksv_archive_damaged(archive, wanted.name);
    return found;
}

bool ksv_is_stored(const ksv_archive *archive, const char *name) {
    return ksv_find(archive, (ksv_entry){.name = name, .type = KSV_DOUBLES}).count > 0;
}

ksv_entry ksv_get(const ksv_archive *archive, ksv_entry wanted) {
    ksv_entry found = ksv_find(archive, wanted);
    if (!found.values)
        ksv_archive_damaged(archive, wanted.name);
    return found;
}

const double *ksv_get_doubles(const ksv_archive *archive, const char *name, size_t count) {
    return ksv_get(archive, (ksv_entry){.name = name, .type = KSV_DOUBLES, .count = count}).values;
}

const char *ksv_get_text(const ksv_archive *archive, const char *name) {
    const char *const *text = ksv_get(archive, text_attribute(name, NULL)).values;
    return ksv_copy(archive->owner, *text);
}

const char *ksv_find_text(const ksv_archive *archive, const char *name, const char *usual) {
    return ksv_find(archive, text_attribute(name, NULL)).values ? ksv_get_text(archive, name)
                                                                : usual;
}

void ksv_serialise_array(const ksv_archive *archive, ksv_entry entry) {
    if (archive->put)
        ksv_put(archive, entry);
    else
        memcpy((void *)entry.values, ksv_get(archive, entry).values,
               entry.count * ksv_value_size(entry.type));
}

size_t ksv_as_count(const ksv_archive *archive, const char *name, double number, double most) {
    if (!(number >= 0 && number <= most))
        ksv_archive_damaged(archive, name);
    return (size_t)number;
}
