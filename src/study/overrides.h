/* Settings given on the command line, as KEY=VALUE. */
#pragma once

#include "system/yaml.h"

/* A mapping with one entry for each key. A value in brackets or quotes is read as YAML. Repeats of
 * a list that is never swept add up. For any other key the last wins, and `notice`, if not NULL, is
 * told so. */
ksv_node ksv_overrides_read(ksv_scope *scope, const char *const *assignments,
                            void (*notice)(const char *format, ...));
/* Whether the key takes a list that is never swept. */
bool ksv_is_list_key(const char *key);
