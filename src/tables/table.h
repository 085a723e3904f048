/* Reads a table in whatever form it was saved. */
#ifndef KSV_TABLE_H
#define KSV_TABLE_H

#include "prepare/cells.h"

#define KSV_LONGEST_LINE ((size_t)8 << 20)

char *ksv_skip_byte_order_mark(char *text);
ksv_table *ksv_table_read(ksv_scope *scope, const char *path);
/* From the bytes of a text file, which it changes and the table may borrow. */
ksv_table *ksv_table_parse(ksv_scope *scope, const char *path, ksv_buffer text);

#endif
