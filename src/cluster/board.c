#include "cluster/board.h"

#include "system/files.h"
#include "system/locks.h"

#include <unistd.h>

/* The marks of the tasks come first. A slot's lock is the byte of its number. */
struct ksv_board {
    int descriptor;
    size_t tasks, slots;
    uint64_t *first, *seen, next_mark;
    size_t *unsaved, unsaved_count;
};

static void read_marks(const ksv_board *self, size_t slot, size_t count) {
    (void)!pread(self->descriptor, self->seen + slot, count * sizeof(uint64_t),
                 (off_t)(slot * sizeof(uint64_t)));
}

static void mark(ksv_board *self, size_t slot) {
    self->seen[slot] = self->next_mark++;
    (void)!pwrite(self->descriptor, self->seen + slot, sizeof(uint64_t),
                  (off_t)(slot * sizeof(uint64_t)));
}

void ksv_board_look(ksv_board *self) {
    read_marks(self, 0, self->slots);
}

ksv_board *ksv_board_open(ksv_scope *scope, const char *path, size_t tasks, size_t lots) {
    ksv_board *self = ksv_alloc(scope, 1, sizeof *self);
    *self = (ksv_board){.descriptor = path ? ksv_open_for_locks(scope, path) : -1,
                        .tasks = tasks,
                        .slots = tasks + lots,
                        .first = ksv_alloc(scope, tasks + lots, sizeof(uint64_t)),
                        .seen = ksv_alloc(scope, tasks + lots, sizeof(uint64_t)),
                        .next_mark = ksv_unique_number(scope),
                        .unsaved = ksv_alloc(scope, lots, sizeof(size_t))};
    if (path && self->descriptor < 0)
        ksv_fail_system(scope, KSV_FAILED, "write", path);
    ksv_board_look(self);
    memcpy(self->first, self->seen, self->slots * sizeof(uint64_t));
    return self;
}

void ksv_board_attend(ksv_board *self, size_t task) {
    ksv_try_lock(self->descriptor, (long)task);
}

void ksv_board_sign_off(ksv_board *self, size_t task) {
    if (self->descriptor >= 0)
        mark(self, task);
}

bool ksv_board_is_at_work(const ksv_board *self, size_t task) {
    return ksv_is_locked(self->descriptor, (long)task);
}

bool ksv_board_has_signed_off(const ksv_board *self, size_t task) {
    return self->seen[task] != 0;
}

bool ksv_board_claim(ksv_board *self, size_t lot) {
    size_t slot = self->tasks + lot;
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
    ksv_board_look(self);
    return false;
}

void ksv_board_finish(ksv_board *self, size_t lot) {
    if (self->descriptor >= 0)
        self->unsaved[self->unsaved_count++] = self->tasks + lot;
}

void ksv_board_note_save(ksv_board *self) {
    for (; self->unsaved_count > 0; self->unsaved_count--) {
        mark(self, self->unsaved[self->unsaved_count - 1]);
        ksv_unlock(self->descriptor, (long)self->unsaved[self->unsaved_count - 1]);
    }
}
