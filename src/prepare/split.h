/* A table's rows, encoded and divided into those to learn and those to test. Not yet scaled. */
#ifndef KSV_SPLIT_H
#define KSV_SPLIT_H

#include "base/random.h"
#include "prepare/encoding.h"

typedef struct {
    ksv_samples train, test;
    const size_t *rows; /* the table's row of each training sample */
    ksv_shape shape;
} ksv_split;

/* Reads `train` and `shuffle`, which are settled. The test rows are the rest, unless there is a
 * `test_table`. Without a `seed` nothing is shuffled, which is enough to learn the shape. */
ksv_split ksv_split_table(ksv_scope *scope, const ksv_settings *settings,
                          const ksv_encoding *encoding, const ksv_table *table,
                          const ksv_table *test_table, const ksv_seed *seed);

#endif
