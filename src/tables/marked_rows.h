/* Lines such as #2,1.5,3 or % urban,1.5,3, which may be rows or comments. */
#pragma once

#include "tables/sample.h"

/* Tells `body` whether to take them as rows. `data` is the sample's first row of data. The first
 * column has this name, and NULL stands for an index. */
void ksv_expect_marked_rows(ksv_splitter *body, const ksv_sample *sample,
                            const ksv_sample_row *data, const char *name, bool has_header);
