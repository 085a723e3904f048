/* The columns that one dataset, or one field of its records, gives to a table. */
#pragma once

#include "system/watchdog.h"
#include "tables/hdf5_cf.h"
#include "tables/hdf5_times.h"
#include "tables/verbatim.h"

typedef enum {
    KSV_HDF5_AS_DOUBLE,
    KSV_HDF5_AS_BYTE,
    KSV_HDF5_AS_LONG, /* 64 bits, which a double may not hold */
    KSV_HDF5_AS_UNSIGNED_LONG,
    KSV_HDF5_AS_STRING,
    KSV_HDF5_AS_CHARACTERS, /* each with a NUL of its own */
    KSV_HDF5_AS_POINTER,
    KSV_HDF5_AS_TIME,    /* ticks since 1970 */
    KSV_HDF5_AS_DURATION /* ticks */
} ksv_hdf5_cell_form;

typedef struct {
    const ksv_hdf5_entry *entry;
    size_t rows, width;
    int row_axis;
    size_t chunk_rows;
    size_t *places; /* of each column in the table */
    ksv_hdf5_cell_form form;
    hid_t memory_type; /* of an element of the dataset */
    size_t cell_size;
    /* What the stored values mean: */
    ksv_hdf5_packing packing;
    ksv_hdf5_clock clock;
    const char *missing_text;    /* or NULL */
    const ksv_table *categories; /* one column, into which the values point; or NULL */
} ksv_hdf5_columns;

/* How a table lies in a file. */
typedef struct {
    ksv_table head;
    ksv_hdf5_columns *parts;
    size_t count;
    const ksv_verbatim *verbatim; /* of each column */
} ksv_hdf5_layout;

/* The index of a field of `entry`'s records, or this for the dataset as it is. */
enum { KSV_HDF5_WHOLE = -1 };

const char *ksv_hdf5_field_name(const ksv_hdf5_entry *entry, int field);
ksv_hdf5_columns ksv_hdf5_columns_of(const ksv_hdf5_entry *entry, int field, int row_axis);
/* The same for 64-bit ticks, whose `form` is a time or a duration. */
ksv_hdf5_columns ksv_hdf5_ticks_of(const ksv_hdf5_entry *entry, int field, ksv_hdf5_cell_form form,
                                   ksv_hdf5_clock clock);
/* The one column of a matrix of single characters, a string a row. */
ksv_hdf5_columns ksv_hdf5_characters_of(const ksv_hdf5_entry *entry);
/* Places them after the layout's other columns. */
void ksv_hdf5_layout_add(ksv_hdf5_layout *layout, ksv_hdf5_columns columns);

/* In hdf5_cells.c. The table borrows the layout's names. */
ksv_table *ksv_hdf5_layout_read(const ksv_hdf5_layout *layout, ksv_scope *scope, size_t first,
                                size_t count);

/* Strings of variable length, in attributes too, lie in a heap that has no checksum. If one of its
 * sizes is damaged, HDF5 can loop for ever, even in version 2.2. A sound file needs a small part of
 * this time, to be opened or to give so many strings. */
ksv_watchdog *ksv_hdf5_limit_time(const ksv_h5 *object, size_t strings);
