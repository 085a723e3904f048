/* Trial 0's models. They live in the result file, with their runs, and are copied out as files. */
#pragma once

#include "study/catalog.h"
#include "system/hdf5.h"

void ksv_kept_model_write(const ksv_h5 *file, size_t config, const void *bytes, size_t size);
/* NULL if the configuration has none. */
void *ksv_kept_model_read(const ksv_h5 *file, ksv_scope *scope, size_t config, size_t *size);
/* Makes FOLDER/models/config_N.h5 those of the result file at `path`, if it keeps any. Those of
 * plug-ins that are not loaded cannot be written, and go if the result file `is_new`. */
void ksv_kept_models_publish(ksv_scope *scope, const char *path, const ksv_catalog *catalog,
                             const char *folder, bool is_new);
