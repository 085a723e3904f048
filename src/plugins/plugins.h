/* Users' own learners and problems. A plug-in's types join the lists of the built-in ones. */
#pragma once

#include "plugins/file.h"

/* Those that are loaded, from the latest. */
extern const ksv_plugin_file *ksv_plugin_files;

/* For as long as the scope lives. A file that is loaded already is returned as it is. */
const ksv_plugin_file *ksv_plugin_load(ksv_scope *scope, const char *path);
/* Refuses `stored`, a file that names this plug-in, unless it is loaded. */
void ksv_require_plugin(ksv_scope *scope, const char *stored, const char *name,
                        const char *checksum);
