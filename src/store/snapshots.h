/* Snapshots in a result file: the group snapshots/config_N for configuration N. */
#pragma once

#include "system/hdf5.h"
#include "trial/run.h"

void ksv_snapshot_write(const ksv_h5 *file, size_t config, const ksv_snapshot *snapshot);
/* Its values are NULL if the file has none. */
ksv_snapshot ksv_snapshot_read(const ksv_h5 *file, ksv_scope *scope, size_t config);
