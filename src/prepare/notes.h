/* Lines that say what a new schema does with which columns. */
#pragma once

#include "prepare/schema.h"

/* All false, for each column. */
bool *ksv_column_flags(ksv_scope *scope, const ksv_schema *schema);
/* The names of those columns, for a message; "" if there are none. */
const char *ksv_columns_in_role(ksv_scope *scope, const ksv_schema *schema, ksv_role role);
/* For each column, i if it is left out as an identifier, c if it is categorical, and else a dot. */
const char *ksv_role_letters(ksv_scope *scope, const ksv_schema *schema);
ksv_names ksv_schema_notes(ksv_scope *scope, const ksv_schema *schema);
/* Adds a line, if any column is marked. With `values`, each column's comes before its name. */
void ksv_note_columns(ksv_names *notes, const char *heading, const ksv_schema *schema,
                      const bool *is_marked, const double *values);
void ksv_note_rows_left_out(ksv_names *notes, const ksv_schema *schema, size_t count);
