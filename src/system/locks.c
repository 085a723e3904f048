#include "system/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void unlock(void *descriptor) {
    if (*(int *)descriptor >= 0)
        close(*(int *)descriptor);
}

static int *open_lock(ksv_scope *scope, const char *path) {
    int *descriptor = ksv_resource(scope, sizeof *descriptor, unlock);
    *descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    return descriptor;
}

void *ksv_lock_byte(ksv_scope *scope, const char *path, long byte, bool alone) {
    int *descriptor = open_lock(scope, path);
    struct flock lock = {.l_type = alone ? F_WRLCK : F_RDLCK, .l_start = byte, .l_len = 1};
    while (fcntl(*descriptor, F_OFD_SETLKW, &lock) != 0 && errno == EINTR)
        continue;
    return descriptor;
}

bool ksv_is_byte_locked(ksv_scope *scope, const char *path, long byte) {
    return ksv_is_locked(*open_lock(scope, path), byte);
}

void ksv_do_locked(ksv_scope *parent, const char *path, ksv_work *work, void *context) {
    ksv_scope *scope = ksv_scope_child(parent);
    ksv_lock_byte(scope, path, 0, true);
    ksv_error error;
    ksv_status status = ksv_try(scope, work, context, &error);
    ksv_scope_free(scope);
    if (status != KSV_OK)
        ksv_fail(parent, status, "%s", error.message);
}

int ksv_open_for_locks(ksv_scope *scope, const char *path) {
    return *open_lock(scope, path);
}

bool ksv_try_lock(int descriptor, long byte) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(descriptor, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

void ksv_unlock(int descriptor, long byte) {
    fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_start = byte, .l_len = 1});
}

bool ksv_is_locked(int descriptor, long byte) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
