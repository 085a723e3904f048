/* The public data sets that `fetch` knows, and where data files are looked for. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *name, *file, *address, *sha256, *about;
    const char
        *remote_file; /* at the address; NULL if it is named as ours. A mirror has our names */
} ksv_public_set;

/* Ends with a NULL name. */
extern const ksv_public_set ksv_public_sets[];

/* NULL if there is no home folder. */
const char *ksv_cache_folder(ksv_scope *scope);
/* Looks in `folders`, which end with NULL, then under KERNSIEVE_DATA, then in the cache. */
const char *ksv_find_data(ksv_scope *scope, const char *const *folders, const char *name);
