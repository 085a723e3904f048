/* The group `encoding` of a model file: the column names, their roles and the scaling. */
#ifndef KSV_ENCODING_FILE_H
#define KSV_ENCODING_FILE_H

#include "io/hdf5.h"
#include "problems/encoding.h"

void ksv_encoding_write(const ksv_h5 *file, const ksv_encoding *encoding);
ksv_encoding *ksv_encoding_read(const ksv_h5 *file);

#endif
