/* An archive in memory. docs/library.md gives the layout. */
#pragma once

#include "base/archive.h"

#include <stdint.h>

ksv_archive ksv_bytes_writer(ksv_scope *scope, uint64_t version);
/* Ends the writing. The bytes are in the writer's scope. */
ksv_buffer ksv_bytes_finish(const ksv_archive *writer);
/* Refuses bytes that are foreign, damaged or of a later version. */
ksv_archive ksv_bytes_reader(ksv_scope *scope, ksv_scope *owner, const void *bytes, size_t length,
                             uint64_t version, const char *source);
