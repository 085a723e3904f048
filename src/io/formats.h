/* Tables that are not delimited text. */
#ifndef KSV_FORMATS_H
#define KSV_FORMATS_H

#include "problems/cells.h"

/* A table that a small file expands into may have this many cells. */
#define KSV_MOST_CELLS ((size_t)500000000)

/* Zeroed, with the columns named and the rows placed by their numbers. */
ksv_table *ksv_numeric_table(ksv_scope *scope, const char *path, size_t rows, size_t columns);

/* Each returns NULL if the text is not in its format. */
ksv_table *ksv_read_arff(ksv_scope *scope, const char *path, char *text);
ksv_table *ksv_read_libsvm(ksv_scope *scope, const char *path, char *text);

ksv_table *ksv_read_hdf5_matrix(ksv_scope *scope, const char *path);

#endif
