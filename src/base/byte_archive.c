#include "base/byte_archive.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the bytes are little-endian");

static const char magic[8] = {'K', 'S', 'V', 'M', 'O', 'D', 'E', 'L'};

typedef struct {
    char magic[8];
    uint64_t version;
} header;

/* Followed by the path and the values. Each text ends with a NUL. */
typedef struct {
    uint64_t type, count, path_bytes, value_bytes;
} entry_header;

typedef struct {
    const char *start, *end;
} span;

static const char *path_of(const ksv_archive *archive, const ksv_entry *entry) {
    return ksv_format(archive->scope, "%s%c%s", archive->group ? archive->group : "",
                      entry->is_attribute ? '@' : '/', entry->name);
}

static void put(const ksv_archive *archive, const ksv_entry *entry) {
    if (entry->type == KSV_AXIS)
        return;
    ksv_buffer texts = ksv_buffer_new(archive->scope), *out = archive->context;
    for (size_t i = 0; entry->type == KSV_TEXTS && i < entry->count; i++)
        ksv_buffer_print(&texts, "%s%c", ((const char *const *)entry->values)[i], 0);
    const char *path = path_of(archive, entry);
    entry_header head = {.type = entry->type,
                         .count = entry->count,
                         .path_bytes = strlen(path),
                         .value_bytes = entry->type == KSV_TEXTS
                                            ? texts.length
                                            : entry->count * ksv_value_size(entry->type)};
    ksv_buffer_add(out, &head, sizeof head);
    ksv_buffer_add(out, path, head.path_bytes);
    ksv_buffer_add(out, entry->type == KSV_TEXTS ? texts.data : entry->values, head.value_bytes);
}

ksv_archive ksv_bytes_writer(ksv_scope *scope, uint64_t version) {
    ksv_buffer *out = ksv_alloc(scope, 1, sizeof *out);
    *out = ksv_buffer_new(scope);
    ksv_buffer_add(out, magic, sizeof magic);
    ksv_buffer_add(out, &version, sizeof version);
    return (ksv_archive){.scope = scope, .source = "the model", .put = put, .context = out};
}

ksv_buffer ksv_bytes_finish(const ksv_archive *writer) {
    ksv_buffer *out = writer->context;
    uint64_t sum = ksv_hash(out->data, out->length);
    ksv_buffer_add(out, &sum, sizeof sum);
    return *out;
}

static const char *take(const ksv_archive *archive, span *rest, size_t length) {
    if (length > (size_t)(rest->end - rest->start))
        ksv_archive_damaged(archive, "an entry");
    rest->start += length;
    return rest->start - length;
}

static const void *read_values(const ksv_archive *archive, const ksv_entry *entry, span bytes) {
    size_t length = (size_t)(bytes.end - bytes.start);
    if (entry->count > length ||
        (entry->type != KSV_TEXTS && entry->count * ksv_value_size(entry->type) != length))
        ksv_archive_damaged(archive, entry->name);
    if (entry->type != KSV_TEXTS)
        return ksv_duplicate(archive->scope, bytes.start, length, 1); /* to align them */
    const char **texts = ksv_alloc(archive->scope, entry->count + 1, sizeof *texts);
    for (size_t i = 0; i < entry->count; i++)
        texts[i] =
            take(archive, &bytes, strnlen(bytes.start, (size_t)(bytes.end - bytes.start)) + 1);
    return texts;
}

static bool get(const ksv_archive *archive, ksv_entry *entry) {
    const char *wanted = path_of(archive, entry);
    for (span rest = *(const span *)archive->context; rest.start < rest.end;) {
        entry_header head;
        memcpy(&head, take(archive, &rest, sizeof head), sizeof head);
        const char *path = take(archive, &rest, head.path_bytes),
                   *values = take(archive, &rest, head.value_bytes);
        if (head.type != entry->type || head.path_bytes != strlen(wanted) ||
            memcmp(path, wanted, head.path_bytes) != 0)
            continue;
        entry->count = head.count;
        entry->values = read_values(archive, entry, (span){values, rest.start});
        return true;
    }
    return false;
}

ksv_archive ksv_bytes_reader(ksv_scope *scope, ksv_scope *owner, const void *bytes, size_t length,
                             uint64_t version, const char *source) {
    header head;
    uint64_t sum;
    if (!bytes || length < sizeof head + sizeof sum || memcmp(bytes, magic, sizeof magic) != 0)
        ksv_fail(scope, KSV_BAD_INPUT, "%s is damaged, or is not a kernsieve model", source);
    span *entries = ksv_alloc(scope, 1, sizeof *entries);
    *entries = (span){(const char *)bytes + sizeof head, (const char *)bytes + length - sizeof sum};
    memcpy(&head, bytes, sizeof head);
    memcpy(&sum, entries->end, sizeof sum);
    if (sum != ksv_hash(bytes, length - sizeof sum))
        ksv_fail(scope, KSV_BAD_INPUT, "%s is damaged: its bytes fail their checksum", source);
    if (head.version > version)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s has a newer format than this kernsieve reads; upgrade kernsieve", source);
    return (ksv_archive){
        .scope = scope, .owner = owner, .source = source, .get = get, .context = entries};
}
