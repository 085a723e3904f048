/* Locks on single bytes of a file. On a file system without locks, every one is granted. */
#pragma once

#include "base/scope.h"

#include <stdbool.h>

/* Waits for it. Held until it is released, or its scope ends. */
void *ksv_lock_byte(ksv_scope *scope, const char *path, long byte, bool alone);
bool ksv_is_byte_locked(ksv_scope *scope, const char *path, long byte);
/* Alone. The lock goes even if the work fails, or others would wait for it for ever. */
void ksv_do_locked(ksv_scope *scope, const char *path, ksv_work *work, void *context);

/* For many locks on one file, which is open for reading and writing until the scope ends. The
 * descriptor is negative if it cannot be opened. */
int ksv_open_for_locks(ksv_scope *scope, const char *path);
/* False if another holds it. */
bool ksv_try_lock(int descriptor, long byte);
void ksv_unlock(int descriptor, long byte);
bool ksv_is_locked(int descriptor, long byte);
