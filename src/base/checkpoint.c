#include "base/checkpoint.h"

typedef struct ksv_saved_loop {
    ksv_checkpoint *checkpoint;
    struct ksv_saved_loop *outer;
    const char *name;
    ksv_serialiser *serialiser;
    void *context;
} loop;

ksv_checkpoint ksv_checkpoint_new(ksv_scope *scope) {
    return (ksv_checkpoint){.scope = scope, .tune_seconds = {NAN, NAN}};
}

static void serialise_journal(ksv_checkpoint *self, ksv_archive *archive) {
    KSV_SERIALISE(archive, self->noted);
    KSV_SERIALISE(archive, self->waiting);
    KSV_SERIALISE(archive, self->seconds);
    KSV_SERIALISE(archive, self->tune_seconds);
    if (archive->get)
        self->journal = ksv_alloc(self->scope, self->noted, sizeof(double));
    ksv_serialise_bytes(archive, "journal", self->journal, self->noted * sizeof(double));
}

void ksv_checkpoint_resume(ksv_checkpoint *self, const ksv_archive *stored) {
    ksv_archive root = *stored;
    serialise_journal(self, &root);
    self->stored = stored;
    self->saved = self->noted;
}

static bool has_caught_up(const ksv_checkpoint *self) {
    return self->recalled == self->noted && self->waiting == 0;
}

bool ksv_checkpoint_has_news(const ksv_checkpoint *self) {
    return has_caught_up(self) && (self->innermost || self->noted > self->saved);
}

static void serialise_loop(const loop *own, const ksv_archive *root, ksv_scope *parent) {
    ksv_archive group = ksv_archive_group(root, own->name);
    group.owner = parent;
    group.scope = ksv_scope_child(parent);
    ksv_serialise_bytes(&group, "is_kept", &(bool){true}, sizeof(bool));
    own->serialiser(own->context, &group);
    ksv_scope_free(group.scope);
}

void ksv_checkpoint_save(const ksv_checkpoint *self, const ksv_archive *archive) {
    ksv_checkpoint copy = *self;
    for (const loop *each = self->innermost; each; each = each->outer, copy.waiting++)
        serialise_loop(each, archive, archive->scope);
    ksv_archive root = *archive;
    serialise_journal(&copy, &root);
}

bool ksv_recall(ksv_checkpoint *self, double *values, size_t count) {
    if (!self || self->recalled + count > self->noted)
        return false;
    memcpy(values, self->journal + self->recalled, count * sizeof *values);
    self->recalled += count;
    return true;
}

void ksv_note(ksv_checkpoint *self, const double *values, size_t count) {
    if (!self)
        return;
    self->journal = ksv_grow(self->scope, self->journal, self->noted + count, sizeof *values);
    memcpy(self->journal + self->noted, values, count * sizeof *values);
    self->recalled = self->noted += count;
}

bool ksv_is_waiting_for(const ksv_checkpoint *self, const char *name) {
    if (!self || self->waiting == 0)
        return false;
    ksv_archive group = ksv_archive_group(self->stored, name);
    return ksv_find(&group, (ksv_entry){.name = "is_kept", .type = KSV_BYTES}).count > 0;
}

static void end_loop(void *context) {
    const loop *own = context;
    own->checkpoint->innermost = own->outer;
}

void *ksv_checkpoint_loop(ksv_checkpoint *self, ksv_scope *scope, const char *name,
                          ksv_serialiser *serialiser, void *context) {
    if (!self)
        return NULL;
    loop *own = ksv_resource(scope, sizeof *own, end_loop);
    *own = (loop){.checkpoint = self,
                  .outer = self->innermost,
                  .name = name,
                  .serialiser = serialiser,
                  .context = context};
    self->innermost = own;
    if (ksv_is_waiting_for(self, name)) {
        serialise_loop(own, self->stored, scope);
        self->waiting--;
    } else {
        self->has_new_loop = true;
    }
    return own;
}

void ksv_serialise_entry(ksv_archive *archive, ksv_entry entry) {
    void *place = (void *)entry.values;
    entry.type = KSV_BYTES;
    if (archive->put && (entry.count > 0 || entry.rows > 0))
        ksv_put(archive, entry);
    if (archive->put || entry.count == 0)
        return;
    void *stored = (void *)ksv_get(archive, entry).values;
    memcpy(place, stored, entry.count);
    ksv_release(stored);
}

void ksv_serialise_bytes(ksv_archive *archive, const char *name, void *bytes, size_t length) {
    ksv_serialise_entry(archive, (ksv_entry){.name = name, .count = length, .values = bytes});
}

void ksv_serialise_shard(ksv_archive *archive, const char *name, double *values, ksv_shard shard,
                         size_t width, bool is_final) {
    ksv_serialise_entry(archive,
                        (ksv_entry){.name = name,
                                    .count = ksv_padded(shard.count) * width * sizeof *values,
                                    .values = values,
                                    .rows = shard.total,
                                    .row_bytes = width * sizeof *values,
                                    .is_final = is_final});
}

void ksv_serialise_sums(ksv_archive *archive, const char *name, ksv_team *team, int64_t *sums,
                        size_t count) {
    if (archive->put)
        ksv_team_add(team, sums, count);
    if (archive->put || team->rank == 0)
        ksv_serialise_bytes(archive, name, sums, count * sizeof *sums);
    if (team->rank > 0)
        memset(sums, 0, count * sizeof *sums);
}
