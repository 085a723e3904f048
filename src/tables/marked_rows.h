/* Lines such as #2,1.5,3 or % urban,1.5,3, which may be rows or comments. */
#ifndef KSV_MARKED_ROWS_H
#define KSV_MARKED_ROWS_H

#include "tables/dialect.h"
#include "tables/sample.h"

/* Tells the dialect's body whether to take them as rows. `data` is the sample's first row of data.
 */
void ksv_expect_marked_rows(ksv_dialect *dialect, const ksv_sample *sample,
                            const ksv_sample_row *data);

#endif
