/* The inputs that each kind of column gives. */
#pragma once

#include "prepare/schema.h"

/* Adds those of every column, by its role, or the lags of a series. */
void ksv_add_inputs(ksv_scope *scope, ksv_schema *schema, const ksv_settings *settings,
                    const ksv_table *table);
