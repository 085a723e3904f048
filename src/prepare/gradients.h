/* Derivatives of the targets in columns beside them, as adjoint solvers write them. */
#pragma once

#include "prepare/schema.h"

/* Whether it is d:NAME or OUTPUT:d:NAME, with the name of another column. */
bool ksv_names_derivative(const ksv_schema *schema, size_t column);
/* Finds the input and the output of each column with that role. The inputs have been added. */
void ksv_match_gradients(ksv_scope *scope, ksv_schema *schema);
/* After each encoded row, adds one for each derivative that the table gives there. `places` is as
 * from ksv_place_columns. */
void ksv_add_gradient_rows(ksv_scope *scope, const ksv_schema *schema, const ksv_table *table,
                           const size_t *places, ksv_encoded *rows);
