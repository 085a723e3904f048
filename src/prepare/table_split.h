/* A table's rows, encoded and divided into those to learn and those to test. Not yet scaled. */
#pragma once

#include "prepare/structure.h"

typedef struct {
    ksv_samples train, test;
    const size_t *rows;             /* the table's row of each training sample */
    const ksv_structure *structure; /* of the training rows, if the settings ask for one */
} ksv_table_split;

typedef struct {
    ksv_shape shape;
    size_t usable, left_out; /* of the table's rows */
    bool has_gaps;           /* in either table */
} ksv_row_count;

/* Rows that a team will shard may lack their inputs. */
typedef struct {
    const ksv_table *table, *test_table;
    ksv_encoded rows, tests;
} ksv_encoded_tables;

/* With embed=auto, sets `lags` from the values before the first test row. The settings are
 * resolved, and the labels are as for ksv_schema_new. */
void ksv_find_lags(ksv_scope *scope, ksv_settings *settings, const ksv_table *table,
                   const ksv_cell *labels);

/* In these, the settings are resolved. `test_table` may be NULL, and so may the team that is to
 * hold the rows. */

/* Checks every cell, without the memory that the expanded rows would take. */
ksv_row_count ksv_count_rows(ksv_scope *scope, const ksv_settings *settings,
                             const ksv_schema *schema, const ksv_table *table,
                             const ksv_table *test_table);
ksv_table_split ksv_split_table(ksv_scope *scope, const ksv_settings *settings,
                                const ksv_schema *schema, const ksv_table *table,
                                const ksv_table *test_table, ksv_seed seed, ksv_team *team);
/* The same in two parts, of which the first serves every trial. */
ksv_encoded_tables ksv_encode_tables(ksv_scope *scope, const ksv_settings *settings,
                                     const ksv_schema *schema, const ksv_table *table,
                                     const ksv_table *test_table, bool is_sharded);
ksv_table_split ksv_split_encoded(ksv_scope *scope, const ksv_settings *settings,
                                  const ksv_schema *schema, ksv_encoded_tables kept, ksv_seed seed,
                                  ksv_team *team);
