/* SHA-256. */
#pragma once

#include "system/files.h"

enum { KSV_DIGEST_BYTES = 32 };

void ksv_sha256(ksv_scope *scope, const void *bytes, size_t length, unsigned char *digest);
/* Of `length` bytes from `offset`, or as many as there are. */
void ksv_file_sha256(const ksv_file *file, size_t offset, size_t length, unsigned char *digest);
char *ksv_checksum(ksv_scope *scope, const char *path);
char *ksv_text_checksum(ksv_scope *scope, const char *text);
char *ksv_hex(ksv_scope *scope, const unsigned char *bytes, size_t length);
