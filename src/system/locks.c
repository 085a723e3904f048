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
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    return fcntl(*open_lock(scope, path), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
