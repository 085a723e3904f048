/* What netCDF-4 and the CF conventions say of a variable: its packing, its gaps and its axes. */
#pragma once

#include "tables/hdf5_contents.h"

#include <math.h>

typedef struct {
    double *markers; /* of missing values, before they are scaled */
    size_t marker_count;
    double wrap; /* added to a negative value that is meant as unsigned */
    double least, most;
    bool is_scaled;
    double scale, offset;
} ksv_hdf5_packing;

#define KSV_HDF5_NO_PACKING ((ksv_hdf5_packing){.least = -INFINITY, .most = INFINITY})

/* Of a numeric dataset. */
ksv_hdf5_packing ksv_hdf5_packing_of(const ksv_hdf5_entry *entry);
/* NaN for a missing value. */
double ksv_hdf5_unpack(const ksv_hdf5_packing *packing, double stored);

/* What identifies the dimension scale of an axis; 0 if it has none. */
hobj_ref_t ksv_hdf5_dimension(const ksv_hdf5_entry *entry, int axis);
/* Whether its dimension is unlimited, or is time. */
bool ksv_hdf5_is_record_axis(const ksv_hdf5_entry *entry, int axis);
