/* LIBSVM: a target, then index:value for each input that is not 0. A column is named by its index,
 * so files that count from 0 and from 1 both match their own test files. */
#pragma once

#include "tables/verbatim.h"

typedef struct ksv_libsvm ksv_libsvm;

/* NULL, and no change, if the lines are not LIBSVM. It borrows the reading. */
ksv_libsvm *ksv_libsvm_recognise(ksv_splitter *lines, const ksv_reading *reading);
/* The next rows, as ksv_reader_next counts them, with every column that has occurred so far. */
ksv_table *ksv_libsvm_read(ksv_libsvm *self, ksv_splitter *lines, ksv_scope *scope, size_t cells,
                           size_t width);
/* Those columns, and no rows. */
ksv_table ksv_libsvm_head(const ksv_libsvm *self);
