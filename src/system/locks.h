/* Locks on single bytes of a file. On a file system without locks, every one is granted. */
#ifndef KSV_LOCKS_H
#define KSV_LOCKS_H

#include "base/scope.h"

#include <stdbool.h>

/* Waits for it. Held until it is released, or its scope ends. */
void *ksv_lock_byte(ksv_scope *scope, const char *path, long byte, bool alone);
bool ksv_is_byte_locked(ksv_scope *scope, const char *path, long byte);

#endif
