#ifndef KSV_TEXT_FILE_H
#define KSV_TEXT_FILE_H

#include "system/files.h"

/* Plain or gzipped. Refuses more than `most_bytes`, or a line longer than `longest_line`. */
ksv_buffer ksv_read_all(ksv_scope *scope, const char *path, size_t most_bytes, size_t longest_line);

#endif
