/* The settings that prepare a table, in a study and in an estimator. */
#ifndef KSV_KEYS_H
#define KSV_KEYS_H

#include "prepare/cells.h"

/* Their order is part of a run's identity: add to the end only. */
extern const ksv_param *const ksv_table_params[];

#define KSV_TABLE_COMPONENT                                                                        \
    { .name = "table", .summary = "Rows of a file", .params = ksv_table_params }

/* Settles `shuffle` and `horizon`, which depend on `embed`. */
void ksv_table_check_series(ksv_scope *scope, ksv_settings *settings);

/* What `missing_values` and `missing_value` name. */
const ksv_cell *ksv_table_markers(ksv_scope *scope, const ksv_settings *settings, size_t *count);

#endif
