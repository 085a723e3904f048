/* `kernsieve info TABLE`. */
#pragma once

#include "cli/options.h"

/* Prints how `fit` would read the table, and the setting that overrides each guess. Fails
 * afterwards if `fit` would refuse its cells. */
void ksv_print_schema(ksv_scope *scope, const ksv_arguments *arguments);
