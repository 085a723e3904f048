/* An archive in memory is little-endian. It is `KSVMODEL`, a 64-bit format version, the entries,
 * and an FNV-1a checksum of all that. An entry begins with four 64-bit numbers: its type, its
 * count, and the sizes of the two parts that follow. Those are a path, such as `state/steps` or
 * `@learner`, and its values. */
#pragma once

#include "base/archive.h"

#include <stdint.h>

ksv_archive ksv_bytes_writer(ksv_scope *scope, uint64_t version);
/* Ends the writing. The bytes are in the writer's scope. */
ksv_buffer ksv_bytes_finish(const ksv_archive *writer);
/* Refuses bytes that are foreign, damaged or of a later version. */
ksv_archive ksv_bytes_reader(ksv_scope *scope, ksv_scope *owner, const void *bytes, size_t length,
                             uint64_t version, const char *source);
