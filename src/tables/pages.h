/* A table that stays on disk, for ranks that must not each hold it. The first to want it turns the
 * user's file into pages, in a folder that all of them see, and the rest wait. */
#pragma once

#include "tables/reading.h"

#define KSV_PAGES_SUFFIX ".pages"

/* Smaller files are not worth it. */
bool ksv_is_worth_paging(const char *path);
/* As ksv_table_read. `pages` is the path of their file, whose name must tell the contents of the
 * user's, the reading and the build. A sparse table is read whole. */
ksv_table *ksv_table_read_paged(ksv_scope *scope, const char *path, const ksv_reading *reading,
                                const char *pages);
