/* Tables that are not delimited text. */
#ifndef KSV_FORMATS_H
#define KSV_FORMATS_H

#include "tables/builder.h"

/* Each returns NULL if the text is not in its format. */
ksv_table *ksv_read_arff(ksv_scope *scope, const char *path, char *text);
ksv_table *ksv_read_libsvm(ksv_scope *scope, const char *path, char *text);

ksv_table *ksv_read_hdf5_matrix(ksv_scope *scope, const char *path);

#endif
