/* An archive in an HDF5 file. Texts in datasets write bytes above 127, and the percent sign, as
 * %XX. */
#pragma once

#include "base/archive.h"
#include "system/hdf5.h"

/* It saves or loads as the file is open for writing or reading. `owner` owns what is loaded. */
ksv_archive ksv_h5_archive(ksv_h5 *file, ksv_scope *owner);
