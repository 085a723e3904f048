/* Model files. ksv_save and ksv_load are public. */
#pragma once

#include "base/scope.h"

#include <stdbool.h>

/* Whether it is HDF5 and says that we wrote it, as a model does and a table does not. */
bool ksv_is_our_file(ksv_scope *scope, const char *path);
/* Refuses a path that cannot be written, or that holds anything but a model. Changes nothing. */
void ksv_model_check_target(ksv_scope *scope, const char *path);
