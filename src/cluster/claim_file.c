#include "cluster/claim_file.h"

#include "system/files.h"
#include "system/locks.h"

#include <unistd.h>

/* The marks of the tasks come first. A slot's lock is the byte of its number. */
struct ksv_claim_file {
    int descriptor;
    size_t tasks, slots;
    uint64_t *first, *seen, next_mark;
    size_t *unsaved, unsaved_count;
};

static void read_marks(const ksv_claim_file *self, size_t slot, size_t count) {
    (void)!pread(self->descriptor, self->seen + slot, count * sizeof(uint64_t),
                 (off_t)(slot * sizeof(uint64_t)));
}

static void mark(ksv_claim_file *self, size_t slot) {
    self->seen[slot] = self->next_mark++;
    (void)!pwrite(self->descriptor, self->seen + slot, sizeof(uint64_t),
                  (off_t)(slot * sizeof(uint64_t)));
}

void ksv_claims_look(ksv_claim_file *self) {
    read_marks(self, 0, self->slots);
}

ksv_claim_file *ksv_claims_open(ksv_scope *scope, const char *path, size_t tasks, size_t chunks) {
    ksv_claim_file *self = ksv_alloc(scope, 1, sizeof *self);
    *self = (ksv_claim_file){.descriptor = path ? ksv_open_for_locks(scope, path) : -1,
                             .tasks = tasks,
                             .slots = tasks + chunks,
                             .first = ksv_alloc(scope, tasks + chunks, sizeof(uint64_t)),
                             .seen = ksv_alloc(scope, tasks + chunks, sizeof(uint64_t)),
                             .next_mark = ksv_unique_number(scope),
                             .unsaved = ksv_alloc(scope, chunks, sizeof(size_t))};
    if (path && self->descriptor < 0)
        ksv_fail_system(scope, KSV_FAILED, "write", path);
    ksv_claims_look(self);
    memcpy(self->first, self->seen, self->slots * sizeof(uint64_t));
    return self;
}

void ksv_claims_attend(ksv_claim_file *self, size_t task) {
    ksv_try_lock(self->descriptor, (long)task);
}

void ksv_claims_sign_off(ksv_claim_file *self, size_t task) {
    if (self->descriptor >= 0)
        mark(self, task);
}

bool ksv_claims_is_at_work(const ksv_claim_file *self, size_t task) {
    return ksv_is_locked(self->descriptor, (long)task);
}

bool ksv_claims_has_signed_off(const ksv_claim_file *self, size_t task) {
    return self->seen[task] != 0;
}

bool ksv_claim_chunk(ksv_claim_file *self, size_t chunk) {
    size_t slot = self->tasks + chunk;
    if (self->descriptor < 0) /* nobody else claims, so only our own marks count */
        return self->seen[slot]++ == 0;
    if (self->seen[slot] != self->first[slot])
        return false;
    bool is_locked = ksv_try_lock(self->descriptor, (long)slot);
    read_marks(self, slot, 1);
    if (is_locked && self->seen[slot] == self->first[slot]) {
        mark(self, slot);
        return true;
    }
    ksv_unlock(self->descriptor, (long)slot);
    ksv_claims_look(self);
    return false;
}

void ksv_claims_finish(ksv_claim_file *self, size_t chunk) {
    if (self->descriptor >= 0)
        self->unsaved[self->unsaved_count++] = self->tasks + chunk;
}

void ksv_claims_note_save(ksv_claim_file *self) {
    for (; self->unsaved_count > 0; self->unsaved_count--) {
        mark(self, self->unsaved[self->unsaved_count - 1]);
        ksv_unlock(self->descriptor, (long)self->unsaved[self->unsaved_count - 1]);
    }
}
