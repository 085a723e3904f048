/* A table in an HDF5 file, read by what the file says of its arrays. */
#pragma once

#include "tables/reading.h"

typedef struct ksv_hdf5_table ksv_hdf5_table;

/* Refuses a file whose meaning cannot be known. The file stays open while the scope lives. */
ksv_hdf5_table *ksv_hdf5_table_open(ksv_scope *scope, const char *path, const ksv_reading *reading);
/* The count of rows, the columns and their names, the source and the form; no cells. */
const ksv_table *ksv_hdf5_table_head(const ksv_hdf5_table *table);
/* So many rows from `first`, in `scope`. Their lines are their numbers from 1. */
ksv_table *ksv_hdf5_table_read(ksv_hdf5_table *table, ksv_scope *scope, size_t first, size_t count);
