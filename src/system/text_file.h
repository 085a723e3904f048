/* Text files, plain or gzipped. */
#pragma once

#include "system/files.h"

typedef struct ksv_text_file ksv_text_file;

ksv_text_file *ksv_text_file_open(ksv_scope *scope, const char *path);
/* Adds the next bytes. At the end it closes the file, and returns false. */
bool ksv_text_file_read(ksv_text_file *file, ksv_buffer *text);
/* Refuses more than `most_bytes`. */
ksv_buffer ksv_read_all(ksv_scope *scope, const char *path, size_t most_bytes);
