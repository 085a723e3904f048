/* The file that a plug-in comes from. */
#pragma once

#include "system/digest.h"

typedef struct ksv_plugin_file {
    const char *path, *name;
    const char *checksum; /* of the file, and of any that it takes from its own folder */
    const char *python;   /* that runs it; NULL for C */
    const struct ksv_plugin_file *next;
} ksv_plugin_file;
