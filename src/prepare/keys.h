/* The settings that prepare a table, in a study and in an estimator. */
#pragma once

#include "prepare/cells.h"

/* Their order is part of a run's identity: add to the end only. */
extern const ksv_param *const ksv_table_params[];

#define KSV_TABLE_COMPONENT                                                                        \
    { .name = "table", .summary = "Rows of a file", .params = ksv_table_params }

/* Refuses keys that do not go together, and fills the defaults that depend on others. */
void ksv_table_resolve(ksv_scope *scope, ksv_settings *settings, const char *usual_train);
/* The first key that is set and needs all the rows at once; NULL if there is none. */
const char *ksv_table_split_key(const ksv_settings *settings);

/* The key that makes the table a series, embed or lags; NULL if it is none. */
const char *ksv_series_key(const ksv_settings *settings);

/* A stored study must resolve as its release read it, faults and all. */
static inline bool ksv_reads_as_format_2(const ksv_settings *settings) {
    return ksv_setting(settings, "read_as")->is_set;
}

/* What `missing_values`, `missing_value` and `na` name. */
const ksv_cell *ksv_table_markers(ksv_scope *scope, const ksv_settings *settings, size_t *count);

/* The name in NAME:NUMBER, which may hold colons too. NULL if the item is not such a pair. */
const char *ksv_split_pair(ksv_scope *scope, const char *item, double *number);
