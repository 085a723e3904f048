/* The names in a pickle of protocol 0, which is text. Nothing in it is run. */
#pragma once

#include "base/text.h"

/* Its strings and numbers in order, however they nest in lists and tuples. NULL if `pickle` is
 * NULL or holds anything else. */
const char **ksv_pickled_names(ksv_scope *scope, const char *pickle);
