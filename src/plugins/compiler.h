#pragma once

#include "plugins/file.h"

/* The path of the source's shared object in the cache, compiled if it is not there. Makes the
 * file's checksum cover the headers that lie beside it. */
const char *ksv_compiled(ksv_scope *scope, ksv_plugin_file *file);
