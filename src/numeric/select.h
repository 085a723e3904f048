#pragma once

#include <stddef.h>

/* The value that sorting would put at `position`, in linear time. Reorders the values. */
double ksv_select(double *values, size_t count, size_t position);

/* Compares two doubles, for qsort and bsearch. */
int ksv_ascending(const void *a, const void *b);
/* Ascending. No value may be NaN. */
void ksv_sort(double *values, size_t count);
