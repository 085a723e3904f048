#include "store/checkpoint_store.h"

#include "base/byte_archive.h"
#include "store/pieces.h"
#include "system/messages.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

enum { VERSION = 1, FOLDER_DIGITS = KSV_KEY_LENGTH + 8 };

typedef struct {
    ksv_names names;
    ksv_piece_entry *entries;
} contents;

struct ksv_checkpoint_store {
    ksv_scope *scope;
    const char *folder;
    const ksv_catalog *catalog;
    size_t run;
    ksv_team *team;
    ksv_checkpoint checkpoint;
    contents stored;
    ksv_archive reader;
    bool has_files;
};

ksv_checkpoint_store *ksv_checkpoint_store_new(ksv_scope *scope, const char *folder,
                                               const ksv_catalog *catalog, size_t run,
                                               ksv_team *team) {
    ksv_checkpoint_store *self = ksv_alloc(scope, 1, sizeof *self);
    *self = (ksv_checkpoint_store){
        .scope = scope,
        .folder = ksv_format(scope, "%s/" KSV_CHECKPOINTS_NAME "/%s%08zx", folder,
                             catalog->keys[run / catalog->trials], run % catalog->trials),
        .catalog = catalog,
        .run = run,
        .team = team,
        .checkpoint = ksv_checkpoint_new(scope),
        .stored = {.names = ksv_names_new(scope)}};
    return self;
}

ksv_checkpoint *ksv_checkpoint_in(ksv_checkpoint_store *self) {
    return &self->checkpoint;
}

bool ksv_checkpoint_has_files(const ksv_checkpoint_store *self) {
    return self->has_files;
}

/* Whatever cannot be removed is tried again by the merge. */
static void remove_pieces(ksv_scope *scope, const char *folder, const contents *kept) {
    for (const char **path = ksv_list_own(scope, folder, KSV_PIECE_DIGITS, KSV_PIECE_SUFFIX); *path;
         path++) {
        uint64_t generation =
            strtoull(ksv_format(scope, "%.16s", strrchr(*path, '/') + 1), NULL, 16);
        bool is_used = false;
        for (size_t i = 0; kept && i < kept->names.count; i++)
            is_used |= kept->entries[i].generation == generation;
        if (!is_used)
            unlink(*path);
    }
    ksv_remove_drafts(scope, folder);
}

static void remove_folder(ksv_scope *scope, const char *folder) {
    unlink(ksv_path(scope, folder, "index"));
    remove_pieces(scope, folder, NULL);
    rmdir(folder);
}

void ksv_checkpoint_remove(const ksv_checkpoint_store *self) {
    remove_folder(self->scope, self->folder);
}

void ksv_remove_checkpoints(ksv_scope *scope, const char *folder) {
    const char *all = ksv_path(scope, folder, KSV_CHECKPOINTS_NAME);
    for (const char **own = ksv_list_own(scope, all, FOLDER_DIGITS, ""); *own; own++)
        remove_folder(scope, *own);
    rmdir(all);
}

/* What must be the same for its state to fit. The folder's name has the run's key. */
static const char *identity_of(ksv_scope *scope, const ksv_checkpoint_store *self) {
    const char *const *fields = self->catalog->provenance.fields;
    ksv_buffer text = ksv_buffer_new(scope);
    ksv_buffer_print(&text, "%s %s", strrchr(self->folder, '/'), fields[KSV_SOURCE_DIGEST]);
    for (size_t i = KSV_SEED; i <= KSV_BLAS_CORE; i++)
        ksv_buffer_print(&text, " %s", fields[i]);
    return text.data;
}

/* Whether it has failed on any rank. The first of those says why. */
static bool has_failed(const ksv_checkpoint_store *self, ksv_status status, const ksv_error *error,
                       const char *what) {
    double own = status == KSV_OK ? 0 : (double)(self->team->size - self->team->rank), first = own;
    ksv_team_max(self->team, &first, 1);
    if (own > 0 && own == first)
        ksv_say("kernsieve: the checkpoint of '%s', trial %zu, %s: %s",
                self->catalog->labels[self->run / self->catalog->trials],
                self->run % self->catalog->trials, what, error->message);
    return first > 0;
}

static const char *name_of(const ksv_archive *archive, const ksv_entry *entry) {
    return ksv_format(archive->scope, "%s/%s", archive->group ? archive->group : "", entry->name);
}

static bool get(const ksv_archive *archive, ksv_entry *entry) {
    const ksv_checkpoint_store *self = archive->context;
    size_t index = ksv_name_index(self->stored.names.items, name_of(archive, entry));
    if (index == self->stored.names.count)
        return false;
    const ksv_piece_entry *stored = &self->stored.entries[index];
    size_t bytes = ksv_piece_bytes(stored, self->team);
    entry->count = stored->team ? bytes : stored->count;
    entry->values = ksv_alloc(archive->scope, bytes, 1);
    ksv_piece_read(archive->scope, self->folder, stored, self->team, (void *)entry->values);
    return true;
}

static void read_index(ksv_scope *scope, void *context) {
    ksv_checkpoint_store *self = context;
    ksv_file *file = ksv_file_open(scope, ksv_path(scope, self->folder, "index"), KSV_FAILED);
    size_t size = ksv_file_size(file);
    char *bytes = ksv_alloc(scope, size, 1);
    size = ksv_file_read(file, 0, bytes, size);
    ksv_archive index = ksv_bytes_reader(scope, scope, bytes, size, VERSION, file->path);
    if (!ksv_equal(ksv_get_text(&index, "identity"), identity_of(scope, self)))
        ksv_fail(scope, KSV_FAILED, "%s is another build's, or has another seed or record",
                 file->path);
    ksv_entry names = ksv_get(&index, (ksv_entry){.name = "names", .type = KSV_TEXTS});
    self->stored.names.items = (const char **)names.values;
    self->stored.names.count = names.count;
    self->stored.entries =
        (ksv_piece_entry *)ksv_get(&index, (ksv_entry){.name = "entries", .type = KSV_BYTES})
            .values;
    ksv_release(file);
    for (size_t i = 0; i < names.count; i++)
        ksv_piece_read(scope, self->folder, &self->stored.entries[i], self->team, NULL);
}

/* All is checked first, since no rank could leave the others in the middle of the loading. */
bool ksv_checkpoint_open(ksv_checkpoint_store *self) {
    double exists[] = {ksv_exists(self->folder),
                       ksv_exists(ksv_path(self->scope, self->folder, "index"))};
    ksv_team_max(self->team, exists, 2);
    self->has_files = exists[0] != 0;
    if (exists[1] == 0)
        return false;
    ksv_error error;
    if (has_failed(self, ksv_try(self->scope, read_index, self, &error), &error,
                   "is damaged or outdated, so that run starts again")) {
        self->stored = (contents){.names = ksv_names_new(self->scope)};
        if (self->team->rank == 0)
            ksv_checkpoint_remove(self);
        return false;
    }
    self->reader =
        (ksv_archive){.scope = self->scope, .source = self->folder, .get = get, .context = self};
    ksv_checkpoint_resume(&self->checkpoint, &self->reader);
    return true;
}

typedef struct {
    ksv_checkpoint_store *store;
    ksv_scope *scope;
    bool only_counts;
    double bytes;
    contents fresh;
    ksv_piece_entry next[2]; /* of the entries that are whole, and of those that are sharded */
    ksv_file *drafts[2];
    const void *values; /* of the last entry */
    ksv_status status;  /* a rank that fails must still keep step with the others */
    ksv_error error;
} writer;

static void write_entry(ksv_scope *scope, void *context) {
    writer *self = context;
    const ksv_piece_entry *entry = &self->fresh.entries[self->fresh.names.count - 1];
    ksv_file **draft = &self->drafts[entry->team > 0];
    if (!*draft) {
        ksv_make_folders(scope, self->store->folder);
        *draft = ksv_draft_new(scope, self->store->folder);
    }
    ksv_piece_write(*draft, entry, self->store->team, self->values);
}

static void put(const ksv_archive *archive, const ksv_entry *entry) {
    writer *self = archive->context;
    const ksv_checkpoint_store *store = self->store;
    if (entry->type == KSV_AXIS)
        return;
    const char *name = ksv_copy(self->scope, name_of(archive, entry));
    size_t count = self->fresh.names.count, old = ksv_name_index(store->stored.names.items, name);
    ksv_names_add(&self->fresh.names, name);
    self->fresh.entries =
        ksv_grow(self->scope, self->fresh.entries, count + 1, sizeof(ksv_piece_entry));
    ksv_piece_entry *own = &self->fresh.entries[count], *next = &self->next[entry->rows > 0];
    if (old < store->stored.names.count && store->stored.entries[old].is_final &&
        !store->checkpoint.has_new_loop) {
        *own = store->stored.entries[old];
        return;
    }
    assert(next->rows == 0 || next->rows == entry->rows);
    next->rows = entry->rows;
    *own = *next;
    own->count = entry->count;
    own->is_final = entry->is_final;
    own->row_bytes = entry->rows ? entry->row_bytes : entry->count * ksv_value_size(entry->type);
    next->entries_before++;
    next->row_bytes_before += own->row_bytes;
    size_t bytes = entry->rows || store->team->rank == 0 ? ksv_piece_bytes(own, store->team) : 0;
    self->bytes += (double)bytes;
    self->values = entry->values;
    if (bytes > 0 && !self->only_counts && self->status == KSV_OK)
        self->status = ksv_try(self->scope, write_entry, self, &self->error);
}

static void pass_over_state(writer *self) {
    self->scope = ksv_scope_child(self->store->scope);
    self->fresh.names = ksv_names_new(self->scope);
    self->next[1].team = self->store->team->size;
    ksv_checkpoint_save(&self->store->checkpoint,
                        &(ksv_archive){.scope = self->scope, .put = put, .context = self});
}

double ksv_checkpoint_bytes(ksv_checkpoint_store *store) {
    writer self = {.store = store, .only_counts = true};
    pass_over_state(&self);
    ksv_scope_free(self.scope);
    ksv_team_max(store->team, &self.bytes, 1);
    return self.bytes;
}

static void publish_pieces(ksv_scope *scope, void *context) {
    const writer *self = context;
    for (size_t i = 0; i < 2; i++)
        if (self->drafts[i])
            ksv_draft_publish(self->drafts[i],
                              ksv_piece_path(scope, self->store->folder, &self->next[i],
                                             self->store->team->rank));
}

static void publish_index(ksv_scope *scope, void *context) {
    const writer *self = context;
    const ksv_checkpoint_store *store = self->store;
    const ksv_names *names = &self->fresh.names;
    if (store->team->rank > 0)
        return;
    ksv_archive index = ksv_bytes_writer(scope, VERSION);
    ksv_put_text(&index, "identity", identity_of(scope, store));
    ksv_put(&index,
            (ksv_entry){
                .name = "names", .type = KSV_TEXTS, .count = names->count, .values = names->items});
    ksv_serialise_bytes(&index, "entries", self->fresh.entries,
                        names->count * sizeof(ksv_piece_entry));
    ksv_buffer bytes = ksv_bytes_finish(&index);
    ksv_file *draft = ksv_draft_new(scope, store->folder);
    ksv_file_write(draft, bytes.data, bytes.length);
    ksv_draft_publish(draft, ksv_path(scope, store->folder, "index"));
    remove_pieces(scope, store->folder, &self->fresh);
}

bool ksv_checkpoint_write(ksv_checkpoint_store *store) {
    const char *trouble = "cannot be written";
    int64_t generation =
        store->team->rank == 0 ? (int64_t)(ksv_unique_number(store->scope) / 2) : 0;
    ksv_team_add(store->team, &generation, 1);
    writer self = {
        .store = store,
        .next = {{.generation = (uint64_t)generation}, {.generation = (uint64_t)generation}}};
    store->has_files = true;
    pass_over_state(&self);
    if (self.status == KSV_OK)
        self.status = ksv_try(self.scope, publish_pieces, &self, &self.error);
    if (has_failed(store, self.status, &self.error, trouble)) {
        for (size_t i = store->team->rank > 0; i < 2; i++) /* the room may be needed for parts */
            unlink(ksv_piece_path(self.scope, store->folder, &self.next[i], store->team->rank));
        ksv_scope_free(self.scope);
        return false;
    }
    /* Either index may be in place after a failure, so the next save trusts neither. */
    store->checkpoint.has_new_loop = has_failed(
        store, ksv_try(self.scope, publish_index, &self, &self.error), &self.error, trouble);
    store->checkpoint.saved = store->checkpoint.noted;
    store->stored = self.fresh;
    return !store->checkpoint.has_new_loop;
}
